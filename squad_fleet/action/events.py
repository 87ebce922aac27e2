"""One event, from its payload to its result."""

from collections.abc import Callable
from typing import Any

from squad_fleet.action import activities, handlers, unattended
from squad_fleet.action.handlers import Ignored
from squad_fleet.action.payloads import Event, activity_of
from squad_fleet.action.result import Result
from squad_fleet.core.errors import SquadError
from squad_fleet.services.context import Session

_USE_CASES: dict[type, Callable[[Session, Any], Result]] = {
    activities.Nothing: lambda _, nothing: Result.skipped(nothing.reason),
    activities.Work: handlers.work,
    activities.Signal: handlers.signal,
    activities.Forget: handlers.forget,
    activities.Stop: handlers.stop,
    activities.Instruction: handlers.instruction,
    activities.Answer: handlers.answer,
    activities.ChangesRequested: handlers.changes_requested,
    activities.FailedChecks: handlers.failed_checks,
    activities.Approval: unattended.approval,
    activities.Task: unattended.task,
    activities.Tick: lambda session, _: unattended.tick(session),
}


def handle(session: Session) -> Result:
    try:
        event = Event.in_environment(session.host.env)
        activity = activity_of(event)
        session.use_default_branch()
    except SquadError as error:
        return Result.stopped_by(error)
    try:
        result = _USE_CASES[type(activity)](session, activity)
    except Ignored as reason:
        result = Result.skipped(str(reason))
    except SquadError as error:
        result = Result.stopped_by(error)
    spent = session.dollars_spent
    result.dollars = result.dollars or spent  # an issue's run gives that of its whole life
    try:
        fired = unattended.fire_triggers(session, event)
    except SquadError as error:
        fired = Result.stopped_by(error)
    if fired:
        result.include(fired)
        result.dollars += session.dollars_spent - spent
    return result
