"""Opens the delegated issue and ties it to its parent. Any step can be repeated."""

from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from squad_fleet.core.escape import Markdown
from squad_fleet.core.files import write_file
from squad_fleet.core.gate import DELEGATION_CREATE, PolicyAction
from squad_fleet.core.repos import IssueRef, same_repo
from squad_fleet.core.templates import render
from squad_fleet.core.text import slug
from squad_fleet.fleet.delegation import records
from squad_fleet.fleet.delegation import request as wording
from squad_fleet.fleet.delegation.records import (
    ENVELOPE_KIND,
    Acknowledgement,
    Envelope,
    OriginAuthorization,
    read_envelope,
    text_digest,
)
from squad_fleet.fleet.delegation.request import DelegationPlan
from squad_fleet.fleet.labels import ACKNOWLEDGED, CROSS_SQUAD, DELEGATED
from squad_fleet.fleet.own_squad import OwnSquad
from squad_fleet.github import ensure, issues, labels, people
from squad_fleet.github.client import GitHub
from squad_fleet.github.errors import Gone, NotFound
from squad_fleet.github.labels import LabelsDropped
from squad_fleet.github.markers import Marker
from squad_fleet.github.models import Issue


@dataclass(frozen=True)
class SentDelegation:
    issue: Issue
    origin_url: str
    created: bool
    withheld: bool
    """The request is private and our repository public, so our files must not repeat it."""
    problem: str = ""
    """The delegation stands, but the receiver may overlook it."""

    @property
    def child(self) -> IssueRef:
        return self.issue.ref

    @property
    def url(self) -> str:
        return self.issue.url


def send_delegation(home: OwnSquad, plan: DelegationPlan) -> SentDelegation:
    action = PolicyAction(
        DELEGATION_CREATE,
        f"Delegate to {plan.squad}: {plan.request.summary}",
        wording.preview_text(home, plan),
        issue=plan.parent.number if plan.parent else None,
        resume=plan.request.resume,
        private=plan.is_private,
    )
    with home.gate.permit(action):
        parent = plan.parent or _earlier_tracking_issue(home, plan) or _tracking_issue(home, plan)
        child, created = _acknowledged_child(home.github, parent, plan.key), False
        if child is None:
            child, created = _open_child(home, plan, parent)
        problem = label_both_ends(home.github, parent, child, plan.labels)
    return SentDelegation(child, parent.url, created, wording.is_withheld(home, plan), problem)


def label_both_ends(github: GitHub, parent: Issue, child: Issue, wanted: list[str]) -> str:
    """Signals the receiver, now that it can check the parent. Returns what went wrong with that."""
    problem = ""
    try:
        labels.add(github, child, [*wanted, ACKNOWLEDGED])
    except LabelsDropped as error:
        problem = str(error)
    labels.add(github, parent, [DELEGATED])
    return problem


def _tracking_issue(home: OwnSquad, plan: DelegationPlan) -> Issue:
    title, text = wording.tracking_issue_text(home, plan)
    marker = Marker("tracking", plan.key)
    return issues.ensure_issue(home.github, home.facts.name, marker, title, text, [DELEGATED])[0]


def _earlier_tracking_issue(home: OwnSquad, plan: DelegationPlan) -> Issue | None:
    """That of a child which is still open, even if somebody has closed the tracking issue."""
    github, repo = home.github, home.facts.name
    for child in issues.find(
        github, plan.receiver.name, Marker(ENVELOPE_KIND, plan.key), [CROSS_SQUAD]
    ):
        with suppress(NotFound):
            if envelope := read_envelope(child.body):
                origin = issues.get(github, envelope.origin)
                ours = ensure.our_posts(github, repo, [origin], Marker("tracking", plan.key))
                if ours and same_repo(origin.ref.repo, repo):
                    return origin
    return None


def _acknowledged_child(github: GitHub, parent: Issue, key: str) -> Issue | None:
    """Found from our side, it is also found after an edit or a transfer, and whoever opened it."""
    for acknowledgement in records.list_acknowledgements(github, parent.ref):
        with suppress(Gone):
            if acknowledgement.request == key:
                child = issues.get(github, acknowledgement.child)
                if child.is_open:
                    return child
    return None


def _open_child(home: OwnSquad, plan: DelegationPlan, parent: Issue) -> tuple[Issue, bool]:
    github, request, repo = home.github, plan.request, plan.receiver.name
    envelope = _envelope(home, plan, parent)
    text = wording.request_text(home, plan, parent.ref, envelope.deadline)
    try:
        child, created = issues.ensure_issue(
            github, repo, envelope.marker, request.title, text, plan.labels
        )
    except LabelsDropped as error:
        child = issues.get(github, error.issue.ref)
        created = read_envelope(child.body) == envelope
    # An interrupted run may have sent it. We vouch only for the text that we would have written.
    sent = read_envelope(child.body) or envelope
    body = sent.marker.above(wording.request_text(home, plan, parent.ref, sent.deadline))
    acknowledgement = Acknowledgement(
        child=child.ref,
        request=plan.key,
        sender=home.name,
        squad=wording.receiver_name(home, plan),
        act=envelope.act,
        deadline=sent.deadline,
        digest=text_digest(issues.safe_title(request.title), body),
        tracking=plan.parent is None or request.relayed is not None,
        relay=request.via_hq,
    )
    records.write_acknowledgement(github, parent.ref, acknowledgement)
    return child, created


def _envelope(home: OwnSquad, plan: DelegationPlan, parent: Issue) -> Envelope:
    github, request = home.github, plan.request
    due = github.host.clock.now().replace(microsecond=0) + plan.timeout
    to = plan.target.repo if plan.target and request.via_hq else ""
    return Envelope(
        key=plan.key,
        sender=home.name,
        origin=parent.ref,
        act=request.act
        or OriginAuthorization(
            login=people.our_login(github, home.repo), how="command", issue=parent.ref
        ),
        deadline=request.relayed.deadline if request.relayed else due,
        relay=request.via_hq,
        to=to,
        shareable=request.public or home.may_publish_in(to),
    )


# SEAM: The orchestration log, where bradygaster/squad's users look for what a squad set going.
LOG_FOLDER = ".squad/orchestration-log"


def log_delegation(root: Path, delegated: SentDelegation) -> None:
    """Named after the issue alone, so that a repeated command adds no second entry."""
    issue = delegated.issue
    file = (
        root / LOG_FOLDER / f"{issue.created_at:%Y-%m-%dT%H-%M-%SZ}-{slug(str(issue.ref), 150)}.md"
    )
    if not file.exists():
        urls = {"url": Markdown(issue.url), "origin_url": Markdown(delegated.origin_url)}
        title = "Work for a private squad" if delegated.withheld else issue.title
        write_file(file, render("fleet", "log", issue=issue, title=title, **urls) + "\n")
