"""What a SQL condition means, whichever engine runs it."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from importlib.util import find_spec
from typing import TypeVar

from squad_fleet.core.errors import BadInput
from squad_fleet.governance.budget.spend import RUNS, SpendRecord, latest_per_run, period_around
from squad_fleet.governance.records import RecordStore, day_of

T = TypeVar("T")
MAX_ROWS = 1000
Rows = Sequence[Sequence[object]]


class BadCondition(BadInput):
    """It could not be evaluated, which is not the same as false."""


@dataclass(frozen=True)
class SqlTable:
    columns: Mapping[str, str]
    """Types that both engines know, by name."""
    rows: Callable[[], Rows]

    def records(self) -> list[dict[str, object]]:
        return [dict(zip(self.columns, row, strict=True)) for row in self.rows()]


def tables_named_in(query: str, tables: Mapping[str, T]) -> dict[str, T]:
    """Only these are loaded, so that one broken source leaves other conditions alone."""
    words = set(re.findall(r"\w+", query.lower()))
    return {name: table for name, table in tables.items() if name.lower() in words}


def any_row_is_true(rows: Rows) -> bool:
    """True if any row is. NULL, and no row at all, are false."""
    if len(rows) > MAX_ROWS:
        raise BadCondition(f"The condition gives over {MAX_ROWS} rows. Use SELECT EXISTS (...).")
    if any(len(row) != 1 or not isinstance(row[0], bool | None) for row in rows):
        raise BadCondition(
            "The condition must give one column of true or false, as in SELECT count(*) > 0."
        )
    return any(row[0] for row in rows)


def too_slow(seconds: float) -> BadCondition:
    return BadCondition(
        f"The condition was stopped after {seconds:g} s. Simplify it, or raise `seconds` "
        "under [triggers]."
    )


def cannot_run(cause: str) -> BadCondition:
    first_line = cause.strip().partition("\n")[0].rstrip(".!")
    return BadCondition(f"The condition cannot run: {first_line}.")


def require_extra(module: str, extra: str) -> None:
    if not find_spec(module):
        raise BadCondition(f"SQL conditions need {module}: pip install 'squad-fleet[{extra}]'.")


# SEAM: Our own records, as the tables that conditions can query.
_TEXT, _TIME, _WHOLE, _REAL = "text", "timestamptz", "bigint", "float8"
_OWNER = {"run": _TEXT, "started_at": _TIME, "squad": _TEXT, "issue": _WHOLE}
_RUNS = _OWNER | {"purpose": _TEXT, "outcome": _TEXT, "ended_at": _TIME, "cost_usd": _REAL}
_SPEND = _OWNER | {"role": _TEXT, "model": _TEXT, "tokens": _WHOLE, "cost_usd": _REAL}
_METRICS = {"name": _TEXT, "value": _REAL, "updated_at": _TIME}
_DELEGATIONS = dict.fromkeys(["parent", "child", "squad", "state"], _TEXT) | {"deadline": _TIME}
_PERIODS = ("daily", "weekly", "monthly")


@dataclass(frozen=True)
class RecordTables:
    journal: RecordStore
    now: datetime
    delegations: Callable[[], Rows]

    @cached_property
    def all(self) -> dict[str, SqlTable]:
        return {
            "runs": SqlTable(_RUNS, self._runs),
            "spend": SqlTable(_SPEND, self._spend),
            "latest_metrics": SqlTable(_METRICS, self._metrics),
            "delegations": SqlTable(_DELEGATIONS, self.delegations),
        }

    def _since(self, day: str = "") -> list[SpendRecord]:
        """Without reservations that may still be given back: those are not yet spent."""
        book = self.journal.read()
        runs = latest_per_run(book.read(RUNS, *(page for page in book.pages(RUNS) if page >= day)))
        return [run for run in runs if not run.is_held(self.now)]

    def _runs(self) -> Rows:
        return [(*_owner(r), r.purpose, r.outcome, r.until, r.dollars) for r in self._since()]

    def _spend(self) -> Rows:
        return [
            (*_owner(run), line.role, line.model, line.tokens.total, line.dollars)
            for run in self._since()
            for line in run.usage.lines
        ]

    def _metrics(self) -> Rows:
        starts = {period: period_around(self.now, period)[0] for period in _PERIODS}
        recent = self._since(day_of(min(starts.values())))
        values: dict[str, float] = {}
        for period, start in starts.items():
            runs = [run for run in recent if run.at >= start]
            values[f"{period}_cost_usd"] = sum(run.dollars for run in runs)
            values[f"{period}_runs"] = len(runs)
            values[f"{period}_failed_runs"] = sum(run.outcome == "failed" for run in runs)
        return [(name, value, self.now) for name, value in values.items()]


def _owner(run: SpendRecord) -> tuple[object, ...]:
    return run.name, run.at, run.squad, run.issue
