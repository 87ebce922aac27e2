"""One test's outcome, whichever runner reported it."""

import re
from collections.abc import Iterable
from typing import Literal, NamedTuple

CaseOutcome = Literal["passed", "skipped", "failed", "unloaded"]

_LOAD_ERROR = re.compile(
    r"^[\W]{0,9}(?:E +|Error(?: \[\w+\])?: )?"
    r"(?:ImportError|ModuleNotFoundError|Cannot find (?:module|package)"
    r"|SyntaxError: (?:The requested module|Named export)"
    r"|AttributeError: module '[\w.]+' has no attribute)"
    r"|\berror.{0,12} TS\d+:",
    re.MULTILINE,
)


class CaseResult(NamedTuple):
    file: str
    """Empty if the runner does not say."""
    name: tuple[str, ...]
    """Outermost first. Empty if the outcome is that of the whole file."""
    outcome: CaseOutcome
    """`unloaded`: it failed to import or compile, before it could check anything."""
    detail: str = ""

    @property
    def id(self) -> str:
        return "::".join(filter(None, [self.file, *self.name])) or "the build"

    @property
    def broken(self) -> bool:
        return self.outcome in ("failed", "unloaded")

    def holds(self, other: "CaseResult") -> bool:
        """Whether `other` is this test, or one inside this file, package or build."""
        in_file = not self.file or not other.file or self.file == other.file
        return in_file and other.name[: len(self.name)] == self.name


def failure_outcome(detail: str) -> CaseOutcome:
    return "unloaded" if _LOAD_ERROR.search(detail) else "failed"


def same_file(one: str, other: str) -> bool:
    """A runner that starts in a subfolder leaves that folder out of its paths."""
    return f"/{one}".endswith(f"/{other}") or f"/{other}".endswith(f"/{one}")


def without_repeats(cases: Iterable[CaseResult]) -> list[CaseResult]:
    """Of several tests with one name, a failure counts over a pass, and a pass over a skip."""
    rank = ["skipped", "passed", "unloaded", "failed"].index
    kept: dict[str, CaseResult] = {}
    for case in cases:
        if case.id not in kept or rank(case.outcome) > rank(kept[case.id].outcome):
            kept[case.id] = case
    return list(kept.values())
