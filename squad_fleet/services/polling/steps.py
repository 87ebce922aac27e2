"""The safety net under issues: events get lost and runners die."""

from collections.abc import Iterator

from squad_fleet.core.errors import BadInput
from squad_fleet.core.repos import IssueRef
from squad_fleet.fleet.labels import ACKNOWLEDGED
from squad_fleet.fleet.polling.report import PollReport
from squad_fleet.git.state import ISSUE_REFS
from squad_fleet.github import activity, issues
from squad_fleet.github.errors import Gone
from squad_fleet.github.models import Issue
from squad_fleet.jobs.lease import LEASE_FILE, live_holder, request_stop
from squad_fleet.pipeline.issue.checkpoint import read_record
from squad_fleet.pipeline.issue.conversation import IssueConversation
from squad_fleet.pipeline.issue.intake import TRIGGER_LABEL
from squad_fleet.pipeline.issue.polling import needs_a_run
from squad_fleet.pipeline.issue.seen import PollSnapshot, PollSnapshotFile
from squad_fleet.pipeline.issue.stops import stop_in_force
from squad_fleet.services import fleet
from squad_fleet.services.context import Context
from squad_fleet.services.dispatch import dispatch_issue
from squad_fleet.services.issue import checkpoint_ref


def recover_issues(session: Context, report: PollReport) -> Iterator[str]:
    """Looks closely at labelled issues, and where something has changed since a quiet look."""
    file = PollSnapshotFile(session.host.cache_dir, session.repo)
    seen = _with_checkpoints(session, file.read())
    branches = {number: each.branch for number, each in seen.items()}
    prints = dict(activity.activity_fingerprints(session.github, session.repo, branches))
    changed = {number for number, each in seen.items() if not each.is_quiet(prints.get(number))}
    for number in sorted(changed | _labelled(session, TRIGGER_LABEL) | _delegated(session, seen)):
        with report.noting(f"#{number}"):
            lines = _look(session, number)
            yield from lines or []
            if number in seen:
                seen[number].quiet_at = prints.get(number) if lines is None else None
    file.write(seen)


def _labelled(session: Context, label: str) -> set[int]:
    return {
        issue.number for issue in issues.list_issues(session.github, session.repo, labels=label)
    }


def _delegated(session: Context, begun: dict[int, PollSnapshot]) -> set[int]:
    trusts_anyone = bool(session.config.fleet.trusted)
    return _labelled(session, ACKNOWLEDGED) - begun.keys() if trusts_anyone else set()


def _with_checkpoints(session: Context, before: dict[int, PollSnapshot]) -> dict[int, PollSnapshot]:
    seen = {}
    for name, commit in session.remote.list(ISSUE_REFS).items():
        if not (digits := name.removeprefix(ISSUE_REFS)).isdecimal():
            continue
        if (number := int(digits)) in before and before[number].checkpoint == commit:
            seen[number] = before[number]
        else:
            seen[number] = PollSnapshot(checkpoint=commit, branch=_branch_of(session, number))
    return seen


def _branch_of(session: Context, number: int) -> str | None:
    files = checkpoint_ref(session, number).read()
    try:
        record = read_record(files)
    except BadInput:  # the closer look reports it
        return None
    return record.branch if record else None


def _look(session: Context, number: int) -> list[str] | None:
    """What was done about the issue; None if it is quiet."""
    session.use_default_branch()  # whose config says which bots to trust
    ref, host = checkpoint_ref(session, number), session.host
    if (issue := _if_open(session, number)) is None:
        ref.delete()
        return [f"Deleted the checkpoints of #{number}, which is no longer open."]
    files = ref.read()
    record = read_record(files)
    branch = record.branch if record else None
    talk = IssueConversation(session.github, session.workflow_github, issue.ref, branch)
    if holder := live_holder(files, host):  # that run listens again before it ends
        reason = stop_in_force(talk, record) if record and not holder.stop else None
        return [f"#{number}: {reason}"] if reason and request_stop(ref, host, reason) else []
    if needs_a_run(talk, issue, record, was_left_held=files.read(LEASE_FILE) is not None):
        return [dispatch_issue(session, number)]
    if record is None and issue.has_label(ACKNOWLEDGED):  # trust may come with the next config
        return [dispatch_issue(session, number)] if fleet.may_start(session, issue).act else []
    return None


def _if_open(session: Context, number: int) -> Issue | None:
    """Raises NotFound, which may only mean that the token cannot read issues."""
    try:
        issue = issues.get(session.github, IssueRef(session.repo, number))
    except Gone:
        return None
    is_here = issue.ref == IssueRef(session.repository.name, number)
    return issue if issue.is_open and is_here else None
