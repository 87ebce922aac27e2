"""One event, from its payload to its result."""

from collections.abc import Callable
from typing import Any

from squad_fleet.action import activities, handlers, unattended
from squad_fleet.action.handlers import SkipEvent
from squad_fleet.action.payloads import WorkflowEvent, activity_of
from squad_fleet.action.result import EventResult
from squad_fleet.core.errors import SquadError
from squad_fleet.services.context import Context

_USE_CASES: dict[type, Callable[[Context, Any], EventResult]] = {
    activities.IgnoredEvent: lambda _, nothing: EventResult.skipped(nothing.reason),
    activities.RunIssue: handlers.work,
    activities.SquadLabelAdded: handlers.signal,
    activities.IssueClosed: handlers.forget,
    activities.StopComment: handlers.stop,
    activities.InstructionComment: handlers.instruction,
    activities.AnswerComment: handlers.answer,
    activities.ChangesRequested: handlers.changes_requested,
    activities.ChecksFailed: handlers.failed_checks,
    activities.ApprovalComment: unattended.approval,
    activities.RunTask: unattended.task,
    activities.ScheduledPoll: lambda session, _: unattended.tick(session),
}


def handle_event(session: Context) -> EventResult:
    try:
        event = WorkflowEvent.in_environment(session.host.env)
        activity = activity_of(event)
        session.use_default_branch()
    except SquadError as error:
        return EventResult.stopped_by(error)
    try:
        result = _USE_CASES[type(activity)](session, activity)
    except SkipEvent as reason:
        result = EventResult.skipped(str(reason))
    except SquadError as error:
        result = EventResult.stopped_by(error)
    spent = session.dollars_spent
    result.dollars = result.dollars or spent  # an issue's run gives that of its whole life
    try:
        fired = unattended.fire_triggers(session, event)
    except SquadError as error:
        fired = EventResult.stopped_by(error)
    if fired:
        result.include(fired)
        result.dollars += session.dollars_spent - spent
    return result
