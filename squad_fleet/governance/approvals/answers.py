"""Turns a writer's comment into a decision, and says what to resume."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from datetime import timedelta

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
    requests: ApprovalStore, desk: ApprovalComments, issue: int, event: Comment
) -> ApprovedWork | None:
    """For a new comment. Its event may come late or twice, so the comment is read again."""
    command = approval_answer_in(event.body)
    if not command or not desk.is_writer(event.author):
        return None
    request = requests.named(command.request)
    now = requests.clock.now()
    if not request or request.state == "done" or not request.stands(request.level, now):
        return None
    answers = desk.answers(issue)
    if not any(comment.id == event.id and said == command for comment, said in answers):
        return None
    request = _decide(requests, desk, request, answers)
    if request.is_open:
        desk.say(issue, request, "unconfirmed")
        return None
    desk.conclude(request)
    if request.state != "approved" or not _suffices(command, request):
        return None
    return _resume(request)


def apply_missed_answers(requests: ApprovalStore, desk: ApprovalComments) -> list[ApprovedWork]:
    """For the poll: hears the answers whose event was lost, or whose job died."""
    # A later request for the same work replaces an earlier one, which will never be done.
    latest = {(each.issue, *sorted(each.resume.items())): each for each in requests.asked_lately()}
    now, due = requests.clock.now(), []
    for request in latest.values():
        is_in_hand = not request.is_open and now - request.at < _TIME_TO_ACT
        if request.state != "done" and request.stands(request.level, now) and not is_in_hand:
            with suppress(NotFound):  # its issue has been deleted
                due.append(_heard(requests, desk, request))
    return [_resume(request) for request in due if request.state == "approved"]


def apply_answers(
    requests: ApprovalStore, desk: ApprovalComments, request: ApprovalRequest, issue: int
) -> ApprovalRequest:
    """For a rerun, since the event of an answer may never have arrived."""
    return _decide(requests, desk, request, desk.answers(issue))


def _heard(
    requests: ApprovalStore, desk: ApprovalComments, request: ApprovalRequest
) -> ApprovalRequest:
    if thread := desk.thread_of(request):
        request = apply_answers(requests, desk, request, thread)
        if not request.is_open:
            desk.conclude(request)
    return request


def _resume(request: ApprovalRequest) -> ApprovedWork:
    return ApprovedWork(request.action, request.issue, request.squad, request.resume, request.by)


def _decide(
    requests: ApprovalStore,
    desk: ApprovalComments,
    request: ApprovalRequest,
    answers: list[tuple[Comment, ApprovalAnswer]],
) -> ApprovalRequest:
    """A denial outweighs an approval that has not been acted on."""
    valid = [
        (command.approves, comment.author)
        for comment, command in answers
        if command.request == request.name
        and (not command.approves or _suffices(command, request))
        and desk.is_writer(comment.author)
    ]
    if not valid:
        return request
    approves, by = min(valid, key=lambda answer: answer[0])
    return requests.advance(request, "approved" if approves else "denied", by)[0]


def _suffices(command: ApprovalAnswer, request: ApprovalRequest) -> bool:
    return command.approves and (
        request.level != "confirm" or command.typed_action == request.action
    )
