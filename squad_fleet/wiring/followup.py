"""The poll's step for reviews, commands, answers and failed CI whose event never came."""

from collections.abc import Iterator

from squad_fleet.core.repos import IssueRef
from squad_fleet.fleet.polling.report import Report
from squad_fleet.github import activity, issues
from squad_fleet.github.errors import NotFound
from squad_fleet.pipeline.followup.conversation import Conversation
from squad_fleet.pipeline.followup.missed import has_news
from squad_fleet.pipeline.followup.seen import Seen, SeenFile
from squad_fleet.pipeline.followup.stops import standing_stop
from squad_fleet.pipeline.issue.checkpoint import read_record
from squad_fleet.wiring.issue import issue_ref
from squad_fleet.wiring.session import Session
from squad_fleet.wiring.waking import wake
from squad_fleet.workspace.lease import live_holder, request_stop
from squad_fleet.workspace.state import ISSUE_REFS


def follow_up(session: Session, report: Report) -> Iterator[str]:
    """Looks closely only where the checkpoint or the activity has changed since a quiet look."""
    file = SeenFile(session.host.cache_dir, session.repo)
    seen = _with_checkpoints(session, file.read(), report)
    branches = {number: each.branch for number, each in seen.items()}
    for number, fingerprint in activity.fingerprints(session.github, session.repo, branches):
        if fingerprint is None or fingerprint != seen[number].quiet_at:
            with report.noting(f"#{number}"):
                lines = _look(session, number)
                yield from lines or []
                seen[number].quiet_at = fingerprint if lines is None else None
    file.write(seen)


def _with_checkpoints(session: Session, before: dict[int, Seen], report: Report) -> dict[int, Seen]:
    seen = {}
    for name, commit in session.remote.list(ISSUE_REFS).items():
        if not (digits := name.removeprefix(ISSUE_REFS)).isdecimal():
            continue
        if (number := int(digits)) in before and before[number].checkpoint == commit:
            seen[number] = before[number]
            continue
        with report.noting(f"#{number}"):
            if record := read_record(issue_ref(session, number).read()):
                seen[number] = Seen(checkpoint=commit, branch=record.branch)
    return seen


def _look(session: Session, number: int) -> list[str] | None:
    """What was done about the issue; None if it is quiet."""
    session.use_default_branch()  # whose config says which bots to trust
    ref, host = issue_ref(session, number), session.host
    files = ref.read()
    try:
        issue = issues.get(session.github, IssueRef(session.repo, number))
    except NotFound:
        return None
    has_moved = issue.ref != IssueRef(session.repository.name, number)
    if has_moved or (record := read_record(files)) is None:
        return None
    talk = Conversation(session.github, issue.ref, record.branch)
    if holder := live_holder(files, host):  # that run listens again before it ends
        reason = None if holder.stop else standing_stop(talk, record)
        return [f"#{number}: {reason}"] if reason and request_stop(ref, host, reason) else []
    return [wake(session, number)] if has_news(talk, issue, record) else None
