"""What a user asked to have sent to another squad, in a form that can wait for an approval."""

import re
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import ClassVar, Self

from squad_fleet.core.models import StrictModel
from squad_fleet.core.repos import IssueRef
from squad_fleet.core.templates import render
from squad_fleet.core.text import shorten
from squad_fleet.fleet import labels
from squad_fleet.fleet.delegation.records import Envelope, IssueRefField, OriginAuthorization
from squad_fleet.fleet.delegation.targets import TargetSquad
from squad_fleet.fleet.own_squad import OwnSquad
from squad_fleet.github.models import Issue, Repository


class FleetCommand(StrictModel):
    command: ClassVar[str]

    orgs: tuple[str, ...] = ()
    """Where else to look for the squads that it names."""
    public: bool = False
    """The user's word that a public repository may be told this."""

    @property
    def resume(self) -> dict[str, str]:
        return {"fleet": self.command, "order": self.model_dump_json()}


# SEAM: What one squad asks of another.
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
        first_line = labels.parse_title(self.text).text.partition("\n")[0]
        return shorten(first_line.strip(), _TITLE_LENGTH)

    @property
    def title(self) -> str:
        return (
            f"{labels.FROM_HQ_PREFIX if self.routed else labels.CROSS_SQUAD_PREFIX} {self.summary}"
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


# SEAM: The texts of a delegation.
def request_text(
    home: OwnSquad,
    plan: DelegationPlan,
    origin: IssueRef | None = None,
    deadline: datetime | None = None,
) -> str:
    """Without `origin` and `deadline` it is a preview, which reads the same on any day."""
    return render(
        "fleet",
        "request",
        home=home,
        plan=plan,
        request=plan.request,
        origin=origin,
        origin_url=origin and home.github.urls.issue_url(origin),
        deadline=deadline,
    )


def preview_text(home: OwnSquad, plan: DelegationPlan) -> str:
    text = request_text(home, plan, plan.parent.ref if plan.parent else None)
    heading = f"Issue in {plan.receiver.name}: {plan.request.title}"
    return f"{heading}\nLabels: {', '.join(plan.labels)}\n\n{text}"


def is_withheld(home: OwnSquad, plan: DelegationPlan) -> bool:
    """What is meant for a private repository is not repeated in public."""
    return plan.is_private and not home.facts.private


def receiver_name(home: OwnSquad, plan: DelegationPlan) -> str:
    """For our own issue. A private squad's name is part of its private manifest."""
    if plan.request.via_hq:
        return "HQ"
    return plan.receiver.name if is_withheld(home, plan) else plan.squad


def tracking_issue_text(home: OwnSquad, plan: DelegationPlan) -> tuple[str, str]:
    """Its title and text."""
    if is_withheld(home, plan):
        return "[delegated] Work for a private squad", render("fleet", "tracking", text="")
    request = plan.request
    return f"[delegated] {request.summary}", render("fleet", "tracking", text=request.text)
