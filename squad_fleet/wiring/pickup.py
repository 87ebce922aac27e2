"""The poll's safety net: events get lost and runners die."""

from collections.abc import Iterator

from squad_fleet.core.errors import SquadError
from squad_fleet.core.files import Files
from squad_fleet.core.repos import IssueRef
from squad_fleet.fleet.labels import ACKNOWLEDGED
from squad_fleet.fleet.polling.report import Report
from squad_fleet.github import history, issues, people
from squad_fleet.github.errors import Gone
from squad_fleet.github.models import Issue
from squad_fleet.governance.machines.routing import NoCapableMachine
from squad_fleet.pipeline.issue.checkpoint import read_record
from squad_fleet.pipeline.issue.intake import TRIGGER_LABEL
from squad_fleet.pipeline.run import Outcome
from squad_fleet.wiring import fleet, machines
from squad_fleet.wiring.issue import issue_ref
from squad_fleet.wiring.session import Session
from squad_fleet.wiring.waking import start_task, wake
from squad_fleet.workspace.lease import LEASE_FILE, live_holder
from squad_fleet.workspace.state import ISSUE_REFS


def pick_up(session: Session, report: Report) -> Iterator[str]:
    for number in sorted(_labelled(session) | _with_checkpoints(session)):
        with report.noting(f"Issue {number}"):
            yield from _attend(session, number)
    if not session.works_here:
        yield from _start_tasks(session, report)


def _labelled(session: Session) -> set[int]:
    names = [TRIGGER_LABEL, ACKNOWLEDGED] if session.config.fleet.trusted else [TRIGGER_LABEL]
    lists = (issues.listed(session.github, session.repo, labels=name) for name in names)
    return {issue.number for found in lists for issue in found}


def _with_checkpoints(session: Session) -> set[int]:
    names = (name.removeprefix(ISSUE_REFS) for name in session.remote.list(ISSUE_REFS))
    return {int(name) for name in names if name.isdecimal()}


def _attend(session: Session, number: int) -> Iterator[str]:
    ref, issue = issue_ref(session, number), _if_open(session, number)
    if issue is None:
        ref.delete()
        yield f"Deleted the checkpoints of #{number}, which is no longer open."
    elif _is_due(session, issue, ref.read()):
        yield wake(session, number)


def _if_open(session: Session, number: int) -> Issue | None:
    """Raises NotFound, which may only mean that the token cannot read issues."""
    try:
        issue = issues.get(session.github, IssueRef(session.repo, number))
    except Gone:
        return None
    is_here = issue.ref == IssueRef(session.repository.name, number)
    return issue if issue.is_open and is_here else None


def _is_due(session: Session, issue: Issue, checkpoint: Files) -> bool:
    if live_holder(checkpoint, session.host):
        return False
    if issue.has_label(TRIGGER_LABEL):
        label = history.labelling(session.github, issue, TRIGGER_LABEL)
        return label is not None and people.has_authority(session.github, session.repo, label.actor)
    if record := read_record(checkpoint):
        if record.outcome == Outcome.WAITING:  # it may have died before it told the issue
            return checkpoint.read(LEASE_FILE) is not None
        return record.outcome is None
    return issue.has_label(ACKNOWLEDGED) and fleet.may_start(session, issue).act is not None


def _start_tasks(session: Session, report: Report) -> Iterator[str]:
    for name, route in machines.pending_tasks(session).items():
        if isinstance(route, NoCapableMachine):
            yield f"Task {name} waits. {route}"
        elif isinstance(route, SquadError):
            report.failed(f"Task {name}", route)
        else:
            with report.noting(f"Task {name}"):
                yield start_task(session, name, route)
