"""The texts of a delegation."""

from datetime import datetime

from squad_fleet.core.repos import IssueRef
from squad_fleet.core.templates import render
from squad_fleet.fleet.delegation.request import DelegationPlan
from squad_fleet.fleet.own_squad import OwnSquad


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
