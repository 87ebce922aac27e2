"""Our own records, as the tables that conditions can query."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property

from squad_fleet.automation.triggers.sql import Rows, SqlTable
from squad_fleet.governance.budget.runs import RUNS, SpendRecord, latest_per_run
from squad_fleet.governance.budget.spend import period_around
from squad_fleet.governance.journal import RecordStore
from squad_fleet.governance.records import day_of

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
