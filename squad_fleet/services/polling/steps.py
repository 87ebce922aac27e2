"""The safety net under issues: events get lost and runners die."""

from collections.abc import Iterator
from contextlib import suppress

from squad_fleet.automation.machines.routing import NoCapableMachine
from squad_fleet.core.errors import BadInput, SquadError
from squad_fleet.core.gate import AwaitingApproval
from squad_fleet.core.repos import IssueRef
from squad_fleet.fleet.labels import ACKNOWLEDGED
from squad_fleet.fleet.polling.report import Delegation, PollReport
from squad_fleet.git.state import ISSUE_REFS
from squad_fleet.github import issues, tracking
from squad_fleet.github.errors import Gone
from squad_fleet.github.models import Issue
from squad_fleet.jobs.lease import LEASE_FILE, live_holder, request_stop
from squad_fleet.pipeline.issue.checkpoint import read_record
from squad_fleet.pipeline.issue.conversation import IssueConversation, stop_in_force
from squad_fleet.pipeline.issue.intake import TRIGGER_LABEL
from squad_fleet.pipeline.issue.polling import PollSnapshot, PollSnapshotFile, needs_a_run
from squad_fleet.pipeline.run import Outcome
from squad_fleet.services import fleet, machines
from squad_fleet.services.context import Context, TrustedContext
from squad_fleet.services.dispatch import dispatch_issue, start_task_job
from squad_fleet.services.fleet import send_approved
from squad_fleet.services.governance import overlooked_approvals
from squad_fleet.services.issues import checkpoint_ref


def recover_issues(context: Context, report: PollReport) -> Iterator[str]:
    """Looks closely at labelled issues, and where something has changed since a quiet look."""
    file = PollSnapshotFile(context.host.cache_dir, context.repo)
    seen = _with_checkpoints(context, file.read())
    branches = {number: each.branch for number, each in seen.items()}
    prints = dict(tracking.activity_fingerprints(context.github, context.repo, branches))
    changed = {number for number, each in seen.items() if not each.is_quiet(prints.get(number))}
    for number in sorted(changed | _labelled(context, TRIGGER_LABEL) | _delegated(context, seen)):
        with report.recording_failures(f"#{number}"):
            lines = _look(context.trusted(), number)
            yield from lines or []
            if number in seen:
                seen[number].quiet_at = prints.get(number) if lines is None else None
    file.write(seen)


def _labelled(context: Context, label: str) -> set[int]:
    return {
        issue.number for issue in issues.list_issues(context.github, context.repo, labels=label)
    }


def _delegated(context: Context, begun: dict[int, PollSnapshot]) -> set[int]:
    trusts_anyone = bool(context.config.fleet.trusted)
    return _labelled(context, ACKNOWLEDGED) - begun.keys() if trusts_anyone else set()


def _with_checkpoints(context: Context, before: dict[int, PollSnapshot]) -> dict[int, PollSnapshot]:
    seen = {}
    for name, commit in context.remote.list(ISSUE_REFS).items():
        if not (digits := name.removeprefix(ISSUE_REFS)).isdecimal():
            continue
        if (number := int(digits)) in before and before[number].checkpoint == commit:
            seen[number] = before[number]
        else:
            seen[number] = PollSnapshot(checkpoint=commit, branch=_branch_of(context, number))
    return seen


def _branch_of(context: Context, number: int) -> str | None:
    files = checkpoint_ref(context, number).read()
    try:
        record = read_record(files)
    except BadInput:  # the closer look reports it
        return None
    return record.branch if record else None


def _look(context: TrustedContext, number: int) -> list[str] | None:
    """What was done about the issue; None if it is quiet."""
    ref, host = checkpoint_ref(context, number), context.host
    if (issue := _if_open(context, number)) is None:
        ref.delete()
        return [f"Deleted the checkpoints of #{number}, which is no longer open."]
    files = ref.read()
    record = read_record(files)
    branch = record.branch if record else None
    talk = IssueConversation(context.github, context.workflow_github, issue.ref, branch)
    if holder := live_holder(files, host):  # that run listens again before it ends
        reason = stop_in_force(talk, record) if record and not holder.stop else None
        return [f"#{number}: {reason}"] if reason and request_stop(ref, host, reason) else []
    if needs_a_run(talk, issue, record, was_left_held=files.read(LEASE_FILE) is not None):
        return [dispatch_issue(context, number)]
    if record is None and issue.has_label(ACKNOWLEDGED):  # trust may come with the next config
        return [dispatch_issue(context, number)] if fleet.may_start(context, issue).act else []
    return None


def _if_open(context: Context, number: int) -> Issue | None:
    """Raises NotFound, which may only mean that the token cannot read issues."""
    try:
        issue = issues.get(context.github, IssueRef(context.repo, number))
    except Gone:
        return None
    is_here = issue.ref == IssueRef(context.repository.name, number)
    return issue if issue.is_open and is_here else None


# SEAM: Starts the jobs of cross-machine tasks that nobody has taken.
def start_tasks(context: TrustedContext, report: PollReport) -> Iterator[str]:
    for name, route in machines.pending_tasks(context).items():
        if isinstance(route, NoCapableMachine):
            yield f"Task {name} waits. {route}"
        elif isinstance(route, SquadError):
            report.failed(f"Task {name}", route)
        else:
            with report.recording_failures(f"Task {name}"):
                yield start_task_job(context, name, route)


# SEAM: Wakes issues whose delegations have ended.
_UNDER_WAY = {"open", "in_review", "unknown"}


def resume_parents(context: Context, report: PollReport) -> Iterator[str]:
    still_open = {issue.ref for issue in report.issues_of(context.repository.name) or []}
    for parent in filter(still_open.__contains__, report.by_parent):
        children = [each for each in report.delegations if each.parent == parent]
        with report.recording_failures(parent):
            if _has_news(context, parent.number, children):
                yield dispatch_issue(context, parent.number)


def _has_news(context: Context, issue: int, children: list[Delegation]) -> bool:
    if all(each.state in _UNDER_WAY or each.record.tracking for each in children):
        return False
    record = read_record(checkpoint_ref(context, issue).read())
    if record is None or record.outcome != Outcome.WAITING or not record.progress.proposals:
        return False
    states = {str(each.record.child): each.state for each in children}
    return record.children.is_news(states, record.progress.proposals)


# SEAM: Carries out approvals that no job has taken up.
def resume_approved(context: Context, report: PollReport) -> Iterator[str]:
    for approved in overlooked_approvals(context):
        with report.recording_failures(f"The approved {approved.action}"):
            if "fleet" in approved.details:
                with suppress(AwaitingApproval):  # its content has changed, so it asks again
                    send_approved(context, approved.details)
                    yield f"{approved.action} was approved and is done."
            elif approved.issue and _waits(context, approved.issue):
                yield dispatch_issue(context, approved.issue)


def _waits(context: Context, issue: int) -> bool:
    files = checkpoint_ref(context, issue).read()
    record = read_record(files)
    is_waiting = record is not None and record.outcome == Outcome.WAITING
    return is_waiting and not live_holder(files, context.host)
