"""A `/squad stop` holds until a writer acts again, whether or not a run was there to hear it."""

from datetime import datetime
from math import inf

from squad_fleet.github.commands import Verb, command_in
from squad_fleet.github.models import Comment
from squad_fleet.github.reviews import Review
from squad_fleet.pipeline.issue.checkpoint import IssueRecord
from squad_fleet.pipeline.issue.conversation import CHANGES_REQUESTED, IssueConversation

# GitHub's times are whole seconds; within one, the later post has the higher id.
_Moment = tuple[datetime, float]


def stop_in_force(talk: IssueConversation, record: IssueRecord) -> str | None:
    """The reason to give, if the last word of a writer is "stop"."""
    stops = [post for post in talk.posts() if talk.gives(post, Verb.STOP)]
    if not stops:
        return None
    stop = max(stops, key=_moment)
    acts = [
        *(_moment(post) for post in talk.posts() if _goes_ahead(talk, post)),
        (record.mandate.at, record.mandate.label_event or inf),
        *([(record.resumed_by_hand, inf)] if record.resumed_by_hand else []),
    ]
    return f"{stop.author} stopped the run." if _moment(stop) > max(acts) else None


def _goes_ahead(talk: IssueConversation, post: Comment | Review) -> bool:
    if command_in(post.body):
        return talk.gives(post, Verb.INSTRUCTION, Verb.APPROVE)
    return isinstance(post, Review) and post.state == CHANGES_REQUESTED and talk.is_a_writers(post)


def _moment(post: Comment | Review) -> _Moment:
    return post.submitted_at if isinstance(post, Review) else post.created_at, post.id
