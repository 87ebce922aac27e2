"""What `list`, `status` and `sync` say about each job."""

from collections.abc import Callable
from datetime import datetime

from squad_fleet.automation.catalog import Job
from squad_fleet.automation.firings import History
from squad_fleet.automation.timetable import next_time, resting_until
from squad_fleet.core.errors import SquadError
from squad_fleet.governance.records import Book

Row = dict[str, object]
_RECENT = 10


def definition(job: Job) -> Row:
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


def standing(book: Book, job: Job, now: datetime) -> Row:
    history = History.of(book, job)
    last, shown = history.last, {"number", "state", "cause", "fired_at", "detail", "url"}
    return definition(job) | {
        "fired": last.number if last else 0,
        "last_fired": last and last.fired_at,
        "state": last and last.state,
        "detail": last and f"{last.url} {last.detail}".strip(),
        "cooldown_until": resting_until(book, job, now),
        "next": next_time(history, job, now) if job.enabled else None,
        "recent": [firing.model_dump(include=shown) for firing in history.firings[-_RECENT:]],
    }


def unknown(job: Job) -> Row:
    """In place of its standing, when the records cannot be read."""
    blank = dict.fromkeys(["fired", "last_fired", "detail", "cooldown_until", "next", "recent"])
    return definition(job) | blank | {"state": "unknown"}


def tried(job: Job, holds: Callable[[str], bool]) -> Row:
    """Evaluates a SQL condition, without firing."""
    try:
        verdict = holds(job.condition.text) if job.enabled and job.condition.kind == "sql" else None
    except SquadError as error:
        return definition(job) | {"holds": None, "problem": str(error)}
    return definition(job) | {"holds": verdict, "problem": None}
