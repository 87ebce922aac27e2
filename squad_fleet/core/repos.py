"""Names of repositories and issues, as people type them."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

_REPOSITORY = re.compile(
    r"(?:\w+://[^/]+/|[\w.-]+@[\w.-]+:|(?:[\w-]+\.)+[a-z]+/)?"
    r"(?P<name>\w[\w.-]*/(?!\.\.?/?$)[\w.-]+?)(?:\.git)?/?",
    re.ASCII | re.IGNORECASE,
)
_ISSUE = re.compile(r"(?:(?P<repo>\S+?)(?:#|/issues/|/pull/)|#)?(?P<number>\d{1,10})/?(?:[#?]\S*)?")


def parse_repo(text: str) -> str:
    """Read `owner/name` from itself or from any URL of the repository. Raises ValueError."""
    if found := _REPOSITORY.fullmatch(text.strip()):
        return found["name"]
    raise ValueError(f"{text!r} is not a repository; write it as owner/name")


def owners(typed: Iterable[str]) -> list[str]:
    """List each organisation once, from its name, `@name` or its URL."""
    return list({name.strip().strip("/@").rpartition("/")[2].casefold(): None for name in typed})


def same_repo(one: str, other: str) -> bool:
    """Compare two `owner/name`s as GitHub does, without regard to case."""
    return one.casefold() == other.casefold()


@dataclass(frozen=True)
class IssueRef:
    """An issue or pull request of any repository. Case does not matter in comparing them."""

    repo: str
    number: int

    @classmethod
    def parse(cls, text: str, default_repo: str = "") -> Self:
        """Read `12`, `#12`, `owner/name#12` or a URL. Raises ValueError."""
        found = _ISSUE.fullmatch(text.strip())
        if not found or not (found["repo"] or default_repo):
            raise ValueError(f"{text!r} is not an issue; write a number, owner/name#12 or a URL")
        return cls(parse_repo(found["repo"] or default_repo), int(found["number"]))

    def __str__(self) -> str:
        return f"{self.repo}#{self.number}"

    def __eq__(self, other: object) -> bool:
        return isinstance(other, IssueRef) and str(self).casefold() == str(other).casefold()

    def __hash__(self) -> int:
        return hash(str(self).casefold())
