"""Notices what no event told us: a run that died, or a review of a conflicted pull request."""

from squad_fleet.github import history, people
from squad_fleet.github.models import Issue
from squad_fleet.pipeline.issue import intake
from squad_fleet.pipeline.issue.checkpoint import IssueRecord
from squad_fleet.pipeline.issue.checks import new_ci_failures
from squad_fleet.pipeline.issue.conversation import IssueConversation
from squad_fleet.pipeline.issue.feedback import new_feedback
from squad_fleet.pipeline.issue.intake import TRIGGER_LABEL
from squad_fleet.pipeline.issue.stops import stop_in_force
from squad_fleet.pipeline.run import Outcome


def needs_a_run(
    talk: IssueConversation, issue: Issue, record: IssueRecord | None, was_left_held: bool
) -> bool:
    """Whether a run would find something to do on an open issue at which none is at work."""
    if issue.has_label(TRIGGER_LABEL):
        label = history.last_label_event(talk.github, issue, TRIGGER_LABEL)
        if label and people.has_authority(talk.github, issue.ref.repo, label.actor):
            return True
        if not (record and record.outcome and record.outcome.is_final):  # a run would refuse
            return False
    if record is None or (record.pull_request and not talk.pull):
        return False
    # A run that was about to wait may have died before it told the issue.
    has_died = record.outcome is None or (record.outcome == Outcome.WAITING and was_left_held)
    return has_died or _has_news(talk, issue, record)


def _has_news(talk: IssueConversation, issue: Issue, record: IssueRecord) -> bool:
    if stop_in_force(talk, record):
        return False
    if new_feedback(talk, record.heard):
        return True
    if record.outcome == Outcome.NEEDS_ANSWERS:
        return bool(intake.new_comments(talk.github, issue, record))
    # Only a person takes up work that was capped or has failed.
    return bool(record.outcome and record.outcome.is_final and new_ci_failures(talk, record))
