"""The steps of a poll that take up work which no event has: events get lost and runners die."""

from collections.abc import Iterator

from squad_fleet.automation.machines.routing import NoCapableMachine
from squad_fleet.core.errors import BadInput, SquadError
from squad_fleet.core.gate import AwaitingApproval
from squad_fleet.core.log import suppressed
from squad_fleet.core.repos import IssueRef
from squad_fleet.fleet.labels import ACKNOWLEDGED
from squad_fleet.fleet.polling.report import Delegation, PollReport
from squad_fleet.git.state import ISSUE_REFS
from squad_fleet.github import issues, tracking
from squad_fleet.github.errors import Gone
from squad_fleet.github.models import Issue
from squad_fleet.governance.definitions.reader import definition_paths
from squad_fleet.jobs.lease import LEASE_FILE, live_holder, request_stop
from squad_fleet.pipeline.issue.checkpoint import read_record
from squad_fleet.pipeline.issue.conversation import IssueConversation, stop_in_force
from squad_fleet.pipeline.issue.intake import TRIGGER_LABEL
from squad_fleet.pipeline.issue.polling import PollSnapshot, PollSnapshotFile, needs_a_run
from squad_fleet.pipeline.run import Outcome
from squad_fleet.services import fleet, machines
from squad_fleet.services.context import Context, TrustedContext
from squad_fleet.services.dispatch import dispatch_issue, start_task_job
from squad_fleet.services.governance import overlooked_approvals
from squad_fleet.services.issues import checkpoint_ref

_UNDER_WAY = {"open", "in_review", "unknown"}


def recover_issues(context: Context, report: PollReport) -> Iterator[str]:
    """Examine each labelled issue, and each begun one that has changed since it was last quiet."""
    if not context.may_start_work:
        return
    file = PollSnapshotFile(context.host.cache_dir, context.repo)
    begun = _begun_issues(context, file.read())
    branches = {number: each.branch for number, each in begun.items()}
    activity = dict(tracking.activity_fingerprints(context.github, context.repo, branches))
    numbers = {number for number, each in begun.items() if not each.is_quiet(activity.get(number))}
    numbers |= _issues_labelled(context, TRIGGER_LABEL)
    if context.config.fleet.trusted:
        numbers |= _issues_labelled(context, ACKNOWLEDGED) - begun.keys()
    for number in sorted(numbers):
        with report.recording_failures(f"#{number}"):
            lines = _examine_issue(context.trusted(), number)
            yield from lines or []
            if number in begun:
                begun[number].quiet_at = activity.get(number) if lines is None else None
    file.write(begun)


def start_tasks(context: Context, report: PollReport) -> Iterator[str]:
    """Start the job of each cross-machine task that nobody has taken."""
    if not context.in_workflow or context.works_here:
        return
    trusted = context.trusted()
    for name, route in machines.pending_tasks(trusted).items():
        if isinstance(route, NoCapableMachine):
            yield f"Task {name} waits. {route}"
        elif isinstance(route, SquadError):
            report.record_failure(f"Task {name}", route)
        else:
            with report.recording_failures(f"Task {name}"):
                yield start_task_job(trusted, name, route)


def resume_parents(context: Context, report: PollReport) -> Iterator[str]:
    """Dispatch each waiting issue one of whose delegations has ended."""
    if not (context.in_repository and report.delegations):
        return
    still_open = {issue.ref for issue in report.issues_of(context.repository.name) or []}
    for parent in filter(still_open.__contains__, report.by_parent):
        children = [each for each in report.delegations if each.parent == parent]
        with report.recording_failures(parent):
            if _has_news(context, parent.number, children):
                yield dispatch_issue(context, parent.number)


def resume_approved(context: Context, report: PollReport) -> Iterator[str]:
    """Carry out the approvals that no job has taken up."""
    if not (context.may_start_work and definition_paths(context.files)):
        return
    for approved in overlooked_approvals(context):
        with report.recording_failures(f"The approved {approved.action}"):
            if "fleet" in approved.resume:
                with suppressed(AwaitingApproval, because="its content changed, so it asks again"):
                    fleet.send_approved(context.trusted_if_fetched(), approved.resume)
                    yield f"{approved.action} was approved and is done."
            elif approved.issue and _is_waiting(context, approved.issue):
                yield dispatch_issue(context, approved.issue)


STEPS = {
    "Lost work": recover_issues,
    "Tasks": start_tasks,
    "Parked issues": resume_parents,
    "Approvals": resume_approved,
}
"""The steps in their order, by the name under which a failure is reported."""


def _issues_labelled(context: Context, label: str) -> set[int]:
    listed = issues.list_issues(context.github, context.repo, labels=label)
    return {issue.number for issue in listed}


def _begun_issues(context: Context, before: dict[int, PollSnapshot]) -> dict[int, PollSnapshot]:
    """List the issues that have a checkpoint, reusing the snapshot of each that has not moved."""
    begun = {}
    for name, commit in context.remote.list(ISSUE_REFS).items():
        if not (digits := name.removeprefix(ISSUE_REFS)).isdecimal():
            continue
        if (number := int(digits)) in before and before[number].checkpoint == commit:
            begun[number] = before[number]
        else:
            begun[number] = PollSnapshot(checkpoint=commit, branch=_branch_of(context, number))
    return begun


def _branch_of(context: Context, number: int) -> str | None:
    files = checkpoint_ref(context, number).read()
    with suppressed(BadInput, because="examining the issue reports it"):
        return record.branch if (record := read_record(files)) else None
    return None


def _examine_issue(context: TrustedContext, number: int) -> list[str] | None:
    """Do what the issue needs and return lines that say so, or None if it is quiet.

    The default branch's config says which bots to trust.
    """
    ref, host = checkpoint_ref(context, number), context.host
    if (issue := _open_issue(context, number)) is None:
        ref.delete()
        return [f"Deleted the checkpoints of #{number}, which is no longer open."]
    files = ref.read()
    record = read_record(files)
    branch = record.branch if record else None
    conversation = IssueConversation(context.github, context.workflow_github, issue.ref, branch)
    if holder := live_holder(files, host):  # that run listens again before it ends
        reason = stop_in_force(conversation, record) if record and not holder.stop else None
        return [f"#{number}: {reason}"] if reason and request_stop(ref, host, reason) else []
    if needs_a_run(conversation, issue, record, was_left_held=files.read(LEASE_FILE) is not None):
        return [dispatch_issue(context, number)]
    if record is None and issue.has_label(ACKNOWLEDGED):  # trust may come with the next config
        return [dispatch_issue(context, number)] if fleet.may_start(context, issue).act else []
    return None


def _open_issue(context: Context, number: int) -> Issue | None:
    """Fetch the issue, unless it was closed, moved or deleted.

    NotFound is raised, since it may only mean that the token cannot read issues.
    """
    try:
        issue = issues.get(context.github, IssueRef(context.repo, number))
    except Gone:
        return None
    is_here = issue.ref == IssueRef(context.repository.name, number)
    return issue if issue.is_open and is_here else None


def _has_news(context: Context, issue: int, children: list[Delegation]) -> bool:
    if all(each.state in _UNDER_WAY or each.record.tracking for each in children):
        return False
    record = read_record(checkpoint_ref(context, issue).read())
    if record is None or record.outcome != Outcome.WAITING or not record.progress.proposals:
        return False
    states = {str(each.record.child): each.state for each in children}
    return record.children.is_news(states, record.progress.proposals)


def _is_waiting(context: Context, issue: int) -> bool:
    files = checkpoint_ref(context, issue).read()
    record = read_record(files)
    is_waiting = record is not None and record.outcome == Outcome.WAITING
    return is_waiting and not live_holder(files, context.host)
