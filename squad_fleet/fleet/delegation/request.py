"""What one squad asks of another."""

import re
from dataclasses import dataclass
from datetime import timedelta
from typing import Self

from squad_fleet.core.text import shorten
from squad_fleet.fleet import titles
from squad_fleet.fleet.delegation.envelope import Envelope, IssueRefField, OriginAuthorization
from squad_fleet.fleet.delegation.order import FleetCommand
from squad_fleet.fleet.delegation.targets import TargetSquad
from squad_fleet.github.models import Issue, Repository

_TITLE_LENGTH = 200


class DelegationRequest(FleetCommand):
    command = "delegate"

    squad: str
    """A name or a repository. May be empty with `via_hq`, which leaves the choice to HQ."""
    text: str
    criteria: tuple[str, ...] = ()
    parent: IssueRefField | None = None
    """Default: a tracking issue, opened for the purpose."""
    act: OriginAuthorization | None = None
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
        return (
            f"{titles.FROM_HQ_PREFIX if self.routed else titles.CROSS_SQUAD_PREFIX} {self.summary}"
        )


@dataclass(frozen=True)
class SharedDecision:
    title: str
    text: str

    @classmethod
    def for_others(cls, title: str, text: str) -> Self:
        """Without the list of who else is affected, which is none of the receiver's business."""
        return cls(title, re.sub(r"(?im)^[-*+ \t]*affects[* ]*:.*\n?", "", text).strip())


@dataclass(frozen=True)
class DelegationPlan:
    """A request that has passed every check."""

    request: DelegationRequest
    key: str
    target: TargetSquad | None
    """Who is to do the work; None if HQ is to choose."""
    receiver: Repository
    """Where the issue is opened."""
    labels: list[str]
    parent: Issue | None
    decisions: list[SharedDecision]
    timeout: timedelta

    @property
    def squad(self) -> str:
        return self.target.squad.name if self.target else "a squad that HQ chooses"

    @property
    def is_private(self) -> bool:
        return self.receiver.private or bool(self.target and self.target.facts.private)
