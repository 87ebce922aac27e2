"""What a job must install for its event, so that a short one stays short."""

from contextlib import suppress

from squad_fleet.action import activities
from squad_fleet.action.payloads import WorkflowEvent, activity_of
from squad_fleet.core.errors import SquadError
from squad_fleet.governance.definitions.reader import read_squads
from squad_fleet.services.context import Context


def required_installs(session: Context) -> list[str]:
    """`sandbox`, and the names of extras. A faulty file is left for the run itself to report."""
    with suppress(SquadError):
        return _needs(session)
    return ["sandbox"]


def _needs(session: Context) -> list[str]:
    activity, config = activity_of(WorkflowEvent.in_environment(session.host.env)), session.config
    squads = [] if isinstance(activity, activities.StopComment) else read_squads(session.files)
    triggers = [trigger for squad in squads for trigger in squad.triggers]
    is_automated = triggers or any(squad.routines for squad in squads)
    if not is_automated and not isinstance(activity, activities.RunIssue | activities.RunTask):
        return []
    has_sql = any(trigger.condition.kind == "sql" for trigger in triggers)
    wanted = {
        "sandbox": True,
        config.provider: config.provider != "anthropic",
        "mcp": bool(config.mcp),
        "postgres" if config.triggers.dsn_variable else "triggers": has_sql,
    }
    return [name for name, is_needed in wanted.items() if is_needed]
