"""Keeps a run from paying for work that somebody's open pull request already offers."""

from datetime import datetime

from squad_fleet.core.errors import SquadError
from squad_fleet.core.repos import same_repo
from squad_fleet.core.text import counted
from squad_fleet.github import ensure, markers, run_status
from squad_fleet.github.client import GitHub
from squad_fleet.github.closing_pulls import ClosingPull, open_closing_pulls
from squad_fleet.github.errors import RateLimited
from squad_fleet.github.models import Issue
from squad_fleet.github.run_status import Stage
from squad_fleet.pipeline.issue.checkpoint import IssueCheckpoint
from squad_fleet.pipeline.issue.conversation import IssueConversation
from squad_fleet.pipeline.report import RunReport
from squad_fleet.pipeline.run import Outcome

_MOST_NAMED = 5
_UNKNOWN = (
    "GitHub did not say whether another pull request is open for this, so the work went ahead."
)


class DuplicateReport(RunReport):
    """The report of a run that waits, because another pull request would close its issue."""


def is_about_to_begin(checkpoint: IssueCheckpoint) -> bool:
    """Tell whether the run would now pay or delegate, with no work of its own to offer yet."""
    record, progress = checkpoint.record, checkpoint.run.progress
    if record.pull_request or record.head or progress.implementation or progress.interrupted:
        return False
    would_delegate = record.children.unsent(progress.proposals) and not record.mandate.plan_only
    return checkpoint.has_a_turn_next or bool(would_delegate)


def find_duplicate(
    github: GitHub, issue: Issue, checkpoint: IssueCheckpoint
) -> DuplicateReport | None:
    """Return the report to wait with, if an open pull request would close the issue.

    Where that cannot be known, a note says so and the work goes ahead, as a writer asked.
    """
    record = checkpoint.record
    record.notes = [note for note in record.notes if note != _UNKNOWN]
    found = open_closing_pulls(github, issue)
    if isinstance(found, RateLimited):
        raise found
    if isinstance(found, SquadError):
        github.host.progress(f"The open pull requests could not be read: {found}")
        record.notes.insert(0, _UNKNOWN)
        return None
    if not found:
        return None
    mandate, again = record.mandate, f"apply `{record.mandate.label}` again"
    if mandate.how == "command" and mandate.issue == str(issue.ref):  # not a delegation's sender's
        again += ", or repeat the command"
    return DuplicateReport(
        Outcome.WAITING,
        f"This issue already has {_in_words(found, issue)}",
        usage=checkpoint.run.progress.usage,
        next_step=f"review that first. To have the squad go ahead all the same, {again}.",
    )


def reported_at(conversation: IssueConversation) -> datetime | None:
    """Return since when the status comment has told of another pull request, if it does."""
    github, repo, stage = conversation.github, conversation.issue.repo, Stage.DUPLICATE
    for status in ensure.our_posts(github, repo, conversation.on_issue, stage.marker):
        if (marker := markers.read(status.body)) and run_status.stage_in(marker) == stage:
            return status.updated_at
    return None


def _in_words(found: list[ClosingPull], issue: Issue) -> str:
    """Count the pull requests, and link those that every reader of the issue can open."""
    shown = [it.url for it in found if not it.private or same_repo(it.ref.repo, issue.ref.repo)]
    count = counted(len(found), "open pull request")
    return (
        f"{count}: {', '.join(shown[:_MOST_NAMED])}" if shown else f"{count}, which is not public."
    )
