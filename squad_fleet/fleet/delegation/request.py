"""What one squad asks of another."""

import re
from dataclasses import dataclass
from datetime import timedelta
from typing import Self

from squad_fleet.core.text import shorten
from squad_fleet.fleet import titles
from squad_fleet.fleet.delegation.envelope import Act, Envelope, Ref
from squad_fleet.fleet.delegation.order import Order
from squad_fleet.fleet.delegation.targets import Target
from squad_fleet.github.models import Issue, Repository

_TITLE_LENGTH = 200


class Request(Order):
    command = "delegate"

    squad: str
    """A name or a repository. May be empty with `via_hq`, which leaves the choice to HQ."""
    text: str
    criteria: tuple[str, ...] = ()
    parent: Ref | None = None
    """Default: a tracking issue, opened for the purpose."""
    act: Act | None = None
    """Default: the command of whoever holds the token."""
    timeout: str | None = None
    via_hq: bool = False
    routed: bool = False
    """We are HQ, and `parent` is an issue that we pass on."""
    relayed: Envelope | None = None
    """The envelope of that issue, if a squad sent it."""

    @property
    def summary(self) -> str:
        first_line = titles.parse_title(self.text).text.partition("\n")[0]
        return shorten(first_line.strip(), _TITLE_LENGTH)

    @property
    def title(self) -> str:
        return f"{titles.FROM_HQ if self.routed else titles.CROSS_SQUAD} {self.summary}"


@dataclass(frozen=True)
class Decision:
    title: str
    text: str

    @classmethod
    def for_others(cls, title: str, text: str) -> Self:
        """Without the list of who else is affected, which is none of the receiver's business."""
        return cls(title, re.sub(r"(?im)^[-*+ \t]*affects[* ]*:.*\n?", "", text).strip())


@dataclass(frozen=True)
class Plan:
    """A request that has passed every check."""

    request: Request
    key: str
    target: Target | None
    """Who is to do the work; None if HQ is to choose."""
    receiver: Repository
    """Where the issue is opened."""
    labels: list[str]
    parent: Issue | None
    decisions: list[Decision]
    timeout: timedelta

    @property
    def squad(self) -> str:
        return self.target.squad.name if self.target else "a squad that HQ chooses"

    @property
    def is_private(self) -> bool:
        return self.receiver.private or bool(self.target and self.target.facts.private)
