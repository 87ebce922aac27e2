"""Turns a writer's comment into a decision, and says what to resume."""

from collections.abc import Mapping
from dataclasses import dataclass

from squad_fleet.github.models import Comment
from squad_fleet.governance.approvals.commands import Command, parse_command
from squad_fleet.governance.approvals.desk import Desk
from squad_fleet.governance.approvals.requests import Request, Requests


@dataclass(frozen=True)
class Resume:
    """Work whose action is approved and not yet done."""

    action: str
    issue: int | None
    squad: str | None
    details: Mapping[str, str]
    """The action's `resume`."""
    by: str


def hear_comment(requests: Requests, desk: Desk, issue: int, event: Comment) -> Resume | None:
    """For a new comment. Its event may come late or twice, so the comment is read again."""
    command = parse_command(event.body)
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
    return Resume(request.action, request.issue, request.squad, request.resume, request.by)


def catch_up(requests: Requests, desk: Desk, request: Request, issue: int) -> Request:
    """For a rerun, since the event of an answer may never have arrived."""
    return _decide(requests, desk, request, desk.answers(issue))


def _decide(
    requests: Requests, desk: Desk, request: Request, answers: list[tuple[Comment, Command]]
) -> Request:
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


def _suffices(command: Command, request: Request) -> bool:
    return command.approves and (
        request.level != "confirm" or command.typed_action == request.action
    )
