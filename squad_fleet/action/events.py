"""One event, from its payload to its result."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any

from squad_fleet.action import handlers, payloads
from squad_fleet.action.handlers import SkipEvent
from squad_fleet.action.payloads import WorkflowEvent, activity_of
from squad_fleet.action.result import EventResult
from squad_fleet.core.errors import SquadError
from squad_fleet.governance.definitions.reader import read_squads
from squad_fleet.services.context import Context

_USE_CASES: dict[type, Callable[[Context, Any], EventResult]] = {
    payloads.IgnoredEvent: lambda _, nothing: EventResult.skipped(nothing.reason),
    payloads.RunIssue: handlers.work,
    payloads.SquadLabelAdded: handlers.signal,
    payloads.IssueClosed: handlers.forget,
    payloads.StopComment: handlers.stop,
    payloads.InstructionComment: handlers.instruction,
    payloads.AnswerComment: handlers.answer,
    payloads.ChangesRequested: handlers.changes_requested,
    payloads.ChecksFailed: handlers.failed_checks,
    payloads.ApprovalComment: handlers.approval,
    payloads.RunTask: handlers.task,
    payloads.ScheduledPoll: lambda session, _: handlers.tick(session),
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
        fired = handlers.fire_triggers(session, event)
    except SquadError as error:
        fired = EventResult.stopped_by(error)
    if fired:
        result.include(fired)
        result.dollars += session.dollars_spent - spent
    return result


# SEAM: What a job must install for its event, so that a short one stays short.
def required_installs(session: Context) -> list[str]:
    """`sandbox`, and the names of extras. A faulty file is left for the run itself to report."""
    with suppress(SquadError):
        return _needs(session)
    return ["sandbox"]


def _needs(session: Context) -> list[str]:
    activity, config = activity_of(WorkflowEvent.in_environment(session.host.env)), session.config
    squads = [] if isinstance(activity, payloads.StopComment) else read_squads(session.files)
    triggers = [trigger for squad in squads for trigger in squad.triggers]
    is_automated = triggers or any(squad.routines for squad in squads)
    if not is_automated and not isinstance(activity, payloads.RunIssue | payloads.RunTask):
        return []
    has_sql = any(trigger.condition.kind == "sql" for trigger in triggers)
    wanted = {
        "sandbox": True,
        config.provider: config.provider != "anthropic",
        "mcp": bool(config.mcp),
        "postgres" if config.triggers.dsn_variable else "triggers": has_sql,
    }
    return [name for name, is_needed in wanted.items() if is_needed]
