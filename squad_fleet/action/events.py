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
from squad_fleet.services.context import Context, TrustedContext

_USE_CASES: dict[type, Callable[[TrustedContext, Any], EventResult]] = {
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
    payloads.ScheduledPoll: lambda context, _: handlers.tick(context),
}


def handle_event(context: Context) -> EventResult:
    try:
        event = WorkflowEvent.in_environment(context.host.env)
        activity = activity_of(event)
        context = context.trusted()
    except SquadError as error:
        return EventResult.stopped_by(error)
    try:
        result = _USE_CASES[type(activity)](context, activity)
    except SkipEvent as reason:
        result = EventResult.skipped(str(reason))
    except SquadError as error:
        result = EventResult.stopped_by(error)
    spent = context.spent.dollars
    result.dollars = result.dollars or spent  # an issue's run gives that of its whole life
    try:
        fired = handlers.fire_triggers(context, event)
    except SquadError as error:
        fired = EventResult.stopped_by(error)
    if fired:
        result.include(fired)
        result.dollars += context.spent.dollars - spent
    return result


# SEAM: What a job must install for its event, so that a short one stays short.
def required_installs(context: Context) -> list[str]:
    """`sandbox`, and the names of extras. A faulty file is left for the run itself to report."""
    with suppress(SquadError):
        return _needs(context)
    return ["sandbox"]


def _needs(context: Context) -> list[str]:
    activity, config = activity_of(WorkflowEvent.in_environment(context.host.env)), context.config
    squads = [] if isinstance(activity, payloads.StopComment) else read_squads(context.files)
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
