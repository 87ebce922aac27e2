"""Turns a writer's comment into a decision, and says what to resume."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import timedelta

from squad_fleet.core.log import suppressed
from squad_fleet.github.errors import NotFound
from squad_fleet.github.models import Comment
from squad_fleet.github.slash_commands import ApprovalAnswer, approval_answer_in
from squad_fleet.governance.approvals.comments import ApprovalComments
from squad_fleet.governance.approvals.requests import ApprovalRequest, ApprovalStore

_TIME_TO_ACT = timedelta(minutes=15)


@dataclass(frozen=True)
class ApprovedWork:
    """Work whose action is approved and not yet done."""

    action: str
    issue: int | None
    squad: str | None
    details: Mapping[str, str]
    """The action's `resume`."""
    by: str


def apply_comment(
    requests: ApprovalStore, comments: ApprovalComments, issue: int, event: Comment
) -> ApprovedWork | None:
    """Decide the request that a new comment answers, and return the work that it approves.

    The event may come late or twice, so the comment is read again.
    """
    typed = approval_answer_in(event.body)
    if not typed or not comments.is_writer(event.author):
        return None
    request = requests.named(typed.request)
    now = requests.clock.now()
    if not request or request.state == "done" or not request.applies(request.level, now):
        return None
    answers = comments.list_answers(issue)
    if not any(comment.id == event.id and answer == typed for comment, answer in answers):
        return None
    request = _decide(requests, comments, request, answers)
    if request.is_open:
        comments.post_once(issue, request, "unconfirmed")
        return None
    comments.conclude(request)
    if request.state != "approved" or not _is_full_approval(typed, request):
        return None
    return _approved_work(request)


def apply_missed_answers(requests: ApprovalStore, comments: ApprovalComments) -> list[ApprovedWork]:
    """Apply the answers whose event was lost or whose job died, and return the approved work."""
    # A later request for the same work replaces an earlier one, which will never be done.
    latest = {
        (each.issue, *sorted(each.resume.items())): each for each in requests.recently_asked()
    }
    now, due = requests.clock.now(), []
    for request in latest.values():
        is_being_acted_on = not request.is_open and now - request.at < _TIME_TO_ACT
        if (
            request.state != "done"
            and request.applies(request.level, now)
            and not is_being_acted_on
        ):
            with suppressed(NotFound, because="its issue has been deleted"):
                due.append(_apply_and_conclude(requests, comments, request))
    return [_approved_work(request) for request in due if request.state == "approved"]


def apply_answers(
    requests: ApprovalStore, comments: ApprovalComments, request: ApprovalRequest, issue: int
) -> ApprovalRequest:
    """Decide a request by the comments on `issue`, whose events may never have arrived."""
    return _decide(requests, comments, request, comments.list_answers(issue))


def _apply_and_conclude(
    requests: ApprovalStore, comments: ApprovalComments, request: ApprovalRequest
) -> ApprovalRequest:
    if thread := comments.thread_of(request):
        request = apply_answers(requests, comments, request, thread)
        if not request.is_open:
            comments.conclude(request)
    return request


def _approved_work(request: ApprovalRequest) -> ApprovedWork:
    return ApprovedWork(request.action, request.issue, request.squad, request.resume, request.by)


def _decide(
    requests: ApprovalStore,
    comments: ApprovalComments,
    request: ApprovalRequest,
    answers: list[tuple[Comment, ApprovalAnswer]],
) -> ApprovalRequest:
    """Store the writers' verdict. A denial outweighs an approval that has not been acted on."""
    valid = [
        (typed.approves, comment.author)
        for comment, typed in answers
        if typed.request == request.name
        and (not typed.approves or _is_full_approval(typed, request))
        and comments.is_writer(comment.author)
    ]
    if not valid:
        return request
    approves, by = min(valid, key=lambda answer: answer[0])
    return requests.advance(request, "approved" if approves else "denied", by)[0]


def _is_full_approval(typed: ApprovalAnswer, request: ApprovalRequest) -> bool:
    return typed.approves and (request.level != "confirm" or typed.typed_action == request.action)
