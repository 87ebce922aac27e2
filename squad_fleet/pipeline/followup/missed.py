"""Notices what no event told us, such as a review of a pull request that has conflicts."""

from squad_fleet.github.models import Issue
from squad_fleet.pipeline.followup.checks import unheard_failures
from squad_fleet.pipeline.followup.conversation import Conversation
from squad_fleet.pipeline.followup.feedback import unheard_feedback
from squad_fleet.pipeline.followup.stops import standing_stop
from squad_fleet.pipeline.issue import intake
from squad_fleet.pipeline.issue.checkpoint import Record
from squad_fleet.pipeline.run import Outcome


def has_news(talk: Conversation, issue: Issue, record: Record) -> bool:
    """Whether a run would find something to take up. One that died is taken up in any case."""
    if record.outcome is None or not issue.is_open:
        return False
    if (record.pull_request and not talk.pull) or standing_stop(talk, record):
        return False
    if unheard_feedback(talk, record.heard):
        return True
    if record.outcome == Outcome.NEEDS_ANSWERS:
        return bool(intake.unheard_comments(talk.github, issue, record))
    # Only a person takes up work that was capped or has failed.
    return record.outcome.is_final and bool(unheard_failures(talk, record))
