"""The rows that `list`, `status` and `sync` show for each automation."""

from collections.abc import Callable
from datetime import datetime

from squad_fleet.automation.catalog import SquadAutomation
from squad_fleet.automation.firings import FiringHistory, cooldown_end, next_time
from squad_fleet.core.errors import SquadError
from squad_fleet.governance.records import RecordSnapshot

Row = dict[str, object]
_RECENT = 10


def definition_row(automation: SquadAutomation) -> Row:
    """Describe an automation as its squad defines it."""
    definition = automation.definition
    return {
        "name": definition.name,
        "squad": automation.squad.name,
        "agents": list(definition.agents),
        "kind": automation.condition.kind,
        "condition": automation.condition.text,
        "priority": definition.priority,
        "cooldown_seconds": int(definition.cooldown.total_seconds()),
        "enabled": automation.enabled,
    }


def status_row(records: RecordSnapshot, automation: SquadAutomation, now: datetime) -> Row:
    """Describe an automation with its recent firings and its next one."""
    history = FiringHistory.of(records, automation)
    last, shown = history.last, {"number", "state", "cause", "fired_at", "detail", "url"}
    return definition_row(automation) | {
        "fired": last.number if last else 0,
        "last_fired": last and last.fired_at,
        "state": last and last.state,
        "detail": last and f"{last.url} {last.detail}".strip(),
        "cooldown_until": cooldown_end(records, automation, now),
        "next": next_time(history, automation, now) if automation.enabled else None,
        "recent": [firing.model_dump(include=shown) for firing in history.firings[-_RECENT:]],
    }


def unknown_status_row(automation: SquadAutomation) -> Row:
    """Stand in for `status_row` when the records cannot be read."""
    blank = dict.fromkeys(["fired", "last_fired", "detail", "cooldown_until", "next", "recent"])
    return definition_row(automation) | blank | {"state": "unknown"}


def condition_row(automation: SquadAutomation, holds: Callable[[str], bool]) -> Row:
    """Describe an automation with whether its SQL condition holds, without firing it."""
    is_sql = automation.enabled and automation.condition.kind == "sql"
    try:
        verdict = holds(automation.condition.text) if is_sql else None
    except SquadError as error:
        return definition_row(automation) | {"holds": None, "problem": str(error)}
    return definition_row(automation) | {"holds": verdict, "problem": None}
