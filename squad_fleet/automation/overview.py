"""What `list`, `status` and `sync` say about each job."""

from collections.abc import Callable
from datetime import datetime

from squad_fleet.automation.catalog import SquadAutomation
from squad_fleet.automation.firings import FiringHistory, cooldown_end, next_time
from squad_fleet.core.errors import SquadError
from squad_fleet.governance.records import RecordSnapshot

Row = dict[str, object]
_RECENT = 10


def definition_row(job: SquadAutomation) -> Row:
    it = job.definition
    return {
        "name": it.name,
        "squad": job.squad.name,
        "agents": list(it.agents),
        "kind": job.condition.kind,
        "condition": job.condition.text,
        "priority": it.priority,
        "cooldown_seconds": int(it.cooldown.total_seconds()),
        "enabled": job.enabled,
    }


def status_row(book: RecordSnapshot, job: SquadAutomation, now: datetime) -> Row:
    history = FiringHistory.of(book, job)
    last, shown = history.last, {"number", "state", "cause", "fired_at", "detail", "url"}
    return definition_row(job) | {
        "fired": last.number if last else 0,
        "last_fired": last and last.fired_at,
        "state": last and last.state,
        "detail": last and f"{last.url} {last.detail}".strip(),
        "cooldown_until": cooldown_end(book, job, now),
        "next": next_time(history, job, now) if job.enabled else None,
        "recent": [firing.model_dump(include=shown) for firing in history.firings[-_RECENT:]],
    }


def unknown_status_row(job: SquadAutomation) -> Row:
    """In place of its standing, when the records cannot be read."""
    blank = dict.fromkeys(["fired", "last_fired", "detail", "cooldown_until", "next", "recent"])
    return definition_row(job) | blank | {"state": "unknown"}


def condition_row(job: SquadAutomation, holds: Callable[[str], bool]) -> Row:
    """Evaluates a SQL condition, without firing."""
    try:
        verdict = holds(job.condition.text) if job.enabled and job.condition.kind == "sql" else None
    except SquadError as error:
        return definition_row(job) | {"holds": None, "problem": str(error)}
    return definition_row(job) | {"holds": verdict, "problem": None}
