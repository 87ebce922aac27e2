"""Notices what no event told us: a run that died, or a review of a conflicted pull request."""

from hashlib import sha256
from pathlib import Path

from pydantic import BaseModel, TypeAdapter, ValidationError

from squad_fleet.core.files import write_file
from squad_fleet.core.log import suppressed
from squad_fleet.github import issues, people
from squad_fleet.github.models import Issue
from squad_fleet.github.run_status import TRIGGER_LABEL, WORK_LABELS
from squad_fleet.pipeline.issue import intake
from squad_fleet.pipeline.issue.authorization import new_plan_command
from squad_fleet.pipeline.issue.checkpoint import IssueRecord
from squad_fleet.pipeline.issue.conversation import IssueConversation, stop_in_force
from squad_fleet.pipeline.issue.failed_ci import new_ci_failures
from squad_fleet.pipeline.issue.requests import new_feedback
from squad_fleet.pipeline.run import Outcome


def needs_a_run(
    conversation: IssueConversation, issue: Issue, *, was_left_held: bool, has_budget: bool
) -> bool:
    """Tell whether a run would find something to do on an open issue at which none is at work.

    `has_budget` says that the budget for which the issue waits is there now.
    """
    record = conversation.record
    waits_for_budget = record is not None and record.too_little_budget is not None
    is_refused = False
    for name in filter(issue.has_label, WORK_LABELS):
        label = issues.last_label_event(conversation.github, issue.ref, name)
        if not (label and people.has_authority(conversation.github, issue.ref.repo, label.actor)):
            is_refused |= name == TRIGGER_LABEL and not (record and record.is_finished)
        elif not (record and waits_for_budget and record.has_taken(label.id)):
            return True
    if (record or was_left_held) and new_plan_command(conversation):
        return True
    if is_refused:
        return False
    if record is None or (record.pull_request and not conversation.pull):
        return False
    # A run that was about to wait may have died before it told the issue.
    has_died = record.outcome is None or (record.outcome == Outcome.WAITING and was_left_held)
    if has_died or (has_budget and not stop_in_force(conversation, record)):
        return True
    return _has_news(conversation, issue, record)


def _has_news(conversation: IssueConversation, issue: Issue, record: IssueRecord) -> bool:
    if stop_in_force(conversation, record):
        return False
    if new_feedback(conversation):
        return True
    if record.outcome == Outcome.NEEDS_ANSWERS:
        return bool(intake.unread_comments(conversation, issue, record)[0])
    # Only a person takes up work that was capped or has failed.
    return record.is_finished and bool(new_ci_failures(conversation, record).mendable)


class PollSnapshot(BaseModel):
    """What the last poll saw of one issue. Losing it costs only requests."""

    checkpoint: str
    """The commit of the issue's ref."""
    branch: str | None
    too_little_budget: float | None = None
    quiet_at: str | None = None
    """The fingerprint of its activity when there was nothing to take up."""

    def is_quiet(self, fingerprint: str | None) -> bool:
        """Tell whether nothing has happened since a poll found nothing to do."""
        return fingerprint is not None and fingerprint == self.quiet_at


_BY_ISSUE = TypeAdapter(dict[int, PollSnapshot])


class PollSnapshotFile:
    """The snapshots of one repository's issues, in the user's cache."""

    def __init__(self, cache_dir: Path, repo: str) -> None:
        name = sha256(repo.casefold().encode()).hexdigest()[:16]
        self._file = cache_dir / "poll" / f"follow-up-v1-{name}.json"

    def read(self) -> dict[int, PollSnapshot]:
        """Return the snapshots by issue; none if the file is missing or damaged."""
        with suppressed(OSError, ValidationError, because="the poll looks at every issue"):
            return _BY_ISSUE.validate_json(self._file.read_bytes())
        return {}

    def write(self, snapshots: dict[int, PollSnapshot]) -> None:
        """Replace the snapshots, if the cache can be written."""
        with suppressed(OSError, because="the snapshot only saves requests"):
            write_file(self._file, _BY_ISSUE.dump_json(snapshots))
