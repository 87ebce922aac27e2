"""One event, from its payload to its result."""

from collections.abc import Callable
from typing import Any

from squad_fleet.action import activities, issue_events, unattended
from squad_fleet.action.events import Event, activity_of
from squad_fleet.action.issue_events import Ignored
from squad_fleet.action.result import Result
from squad_fleet.core.errors import SquadError
from squad_fleet.wiring.session import Session

_USE_CASES: dict[type, Callable[[Session, Any], Result]] = {
    activities.Nothing: lambda _, nothing: Result.skipped(nothing.reason),
    activities.Work: issue_events.work,
    activities.Signal: issue_events.signal,
    activities.Forget: issue_events.forget,
    activities.Stop: issue_events.stop,
    activities.Instruction: issue_events.instruction,
    activities.Answer: issue_events.answer,
    activities.ChangesRequested: issue_events.changes_requested,
    activities.FailedChecks: issue_events.failed_checks,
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
