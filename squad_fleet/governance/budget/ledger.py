"""What each run sets aside and spends, kept in the state ref where all jobs see each other's.

Start at `SpendLedger`. The periods of limits are those of the calendar, in UTC.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Literal, Self, TypeVar

from pydantic import AwareDatetime, Field

from squad_fleet.agent.meter import Allowance, Usage
from squad_fleet.core.errors import LimitReached
from squad_fleet.core.files import write_file
from squad_fleet.core.log import suppressed
from squad_fleet.core.text import dollars
from squad_fleet.governance.definitions.model import Squad
from squad_fleet.governance.records import (
    RecordKind,
    RecordSnapshot,
    RecordStore,
    StateRecord,
    day_of,
    serialise,
)
from squad_fleet.governance.rules import Rules

SpendState = Literal["reserved", "running", "settled"]
_TOO_LITTLE = 0.001


class Charge(StateRecord):
    """One state of a run. `at` is always its start, which is the day that it is charged to."""

    name: str
    """New for every attempt: a rerun spends again, so it must not replace a dead job's record."""
    state: SpendState
    purpose: str
    squad: str | None = None
    issue: int | None = None
    dollars: float = Field(ge=0)
    """What counts against the limits."""
    until: AwareDatetime
    """When it ended, or else the latest that it can end."""

    def is_held(self, now: datetime) -> bool:
        """Check whether its job may still be alive, and give some of the money back."""
        return self.state == "reserved" and now < self.until


class SpendRecord(Charge):
    """A charge with its detail: how the run ended, and its usage by role and model."""

    outcome: Literal["done", "unfinished", "failed"] | None = None
    usage: Usage = Field(default_factory=Usage)

    def becoming(self, state: SpendState, usage: Usage, **changes: object) -> Self:
        """Return the run's next record, which charges `usage` unless `changes` say otherwise."""
        identity = {"id": f"{self.name}.{state}.{usage.calls}", "state": state, "usage": usage}
        return self.model_copy(update=identity | {"dollars": usage.dollars} | changes)


RUNS = RecordKind("runs", SpendRecord)
CHARGES = RecordKind("runs", Charge)
"""The same records without their detail, which a check of the limits has no time for."""

ChargeT = TypeVar("ChargeT", bound=Charge)


def latest_per_run(records: Iterable[ChargeT]) -> list[ChargeT]:
    """Keep one record for each run. A reservation that is never settled stands as spent."""
    ordered = sorted(records, key=lambda run: (run.state == "settled", run.dollars))
    return sorted({run.name: run for run in ordered}.values(), key=lambda run: run.at)


@dataclass(frozen=True)
class BudgetUsage:
    """How much of one limit is used in its present period. The fields are `--json` keys."""

    squad: str
    period: str
    limit: float
    spent: float
    reserved: float
    renews: datetime

    @property
    def left(self) -> float:
        """The dollars that are neither spent nor reserved."""
        return max(self.limit - self.spent - self.reserved, 0)

    @property
    def name(self) -> str:
        """The limit, in words for a message."""
        return f"the {self.period} limit of squad {self.squad} ({dollars(self.limit)})"

    @property
    def advice(self) -> str:
        """What to do when it is used up."""
        sooner = ", or sooner if running jobs leave some" if self.reserved else ""
        return f"Raise it in SQUAD.md, or run again after {self.renews:%Y-%m-%d %H:%M} UTC{sooner}."


def period_around(now: datetime, period: str) -> tuple[datetime, datetime]:
    """Return the start and the end of the day, week or month that holds `now`."""
    today = now.astimezone(UTC).replace(hour=0, minute=0, second=0, microsecond=0)
    if period == "monthly":
        first = today.replace(day=1)
        return first, (first + timedelta(days=31)).replace(day=1)
    if period == "weekly":
        monday = today - timedelta(days=today.weekday())
        return monday, monday + timedelta(days=7)
    return today, today + timedelta(days=1)


def days_that_count(squads: list[Squad], now: datetime) -> set[str]:
    """Return the days whose spend counts against these squads' limits.

    These are whole periods, since another runner's clock may be ahead of ours.
    """
    spans = {period_around(now, period) for squad in squads for period in squad.limits.by_period}
    return {
        day_of(start + timedelta(days=offset))
        for start, end in spans
        for offset in range((end - start).days)
    }


def budget_usage(
    rules: Rules, squads: list[Squad], runs: Sequence[Charge], now: datetime
) -> list[BudgetUsage]:
    """Work out the usage for each squad and period. A draft can only lower a limit."""
    shared = {squad.name for squad in rules.governing(None)}
    unowned = {name for name in {run.squad for run in runs} if rules.is_new(name)}
    found: dict[tuple[str, str], BudgetUsage] = {}
    for squad in squads:
        owners: set[str | None] = {squad.name}
        if squad.name in shared:
            owners |= {None} if rules.is_new(squad.name) else unowned
        for period, limit in squad.limits.by_period.items():
            start, end = period_around(now, period)
            charged = [run for run in runs if run.squad in owners and start <= run.at < end]
            spent = sum(run.dollars for run in charged if not run.is_held(now))
            reserved = sum(run.dollars for run in charged if run.is_held(now))
            key = (squad.name, period)
            if key not in found or limit < found[key].limit:
                found[key] = BudgetUsage(squad.name, period, limit, spent, reserved, end)
    return list(found.values())


@dataclass(frozen=True)
class SpendOutbox:
    """The records that this machine has made and the state ref does not have yet.

    Each has a file of its own, so that several processes need no lock.
    """

    folder: Path

    def records(self) -> list[SpendRecord]:
        """Read all that wait for delivery."""
        found = []
        for file in sorted(self.folder.glob("*.jsonl")):
            with suppressed(FileNotFoundError, because="another process has just delivered it"):
                found += RUNS.parse(file.read_bytes(), str(file))
        return found

    def keep(self, record: SpendRecord) -> None:
        """Save a record in place of its run's earlier one, if the disk allows."""
        with suppressed(OSError, because="a read-only disk must not stop the run"):
            earlier = set(self.folder.glob(f"{record.name}.*.jsonl")) - {self._file(record)}
            write_file(self._file(record), serialise(record))
            for file in earlier:
                file.unlink()

    def forget(self, records: Iterable[SpendRecord]) -> None:
        """Delete records that have reached the state ref."""
        for record in records:
            with suppressed(OSError, because="a record that is delivered twice is kept once"):
                self._file(record).unlink()

    def _file(self, record: SpendRecord) -> Path:
        return self.folder / f"{record.id}.jsonl"


@dataclass(frozen=True)
class SpendLedger:
    """The spend of all runs: what the state ref has, and what waits in the outbox."""

    store: RecordStore | None
    """The state ref, or None to keep the records on this machine."""
    outbox: SpendOutbox

    def runs(self, days: set[str]) -> list[SpendRecord]:
        """Return the latest record of each run that started on one of these days."""
        waiting = [run for run in self.outbox.records() if day_of(run.at) in days]
        stored = self.store.read().read(RUNS, *days) if self.store else []
        return latest_per_run([*waiting, *stored])

    def reserve(self, rules: Rules, run: SpendRecord) -> Allowance:
        """Set aside `run.dollars`, or what the tightest limit has left if that is less.

        Raises LimitReached if nothing is left.
        """
        assert self.store  # wherever there is a squad, there is one
        squads = rules.governing(run.squad)
        waiting = self.outbox.records()

        def decide(snapshot: RecordSnapshot) -> Allowance:
            _deliver(snapshot, waiting)
            runs = latest_per_run(snapshot.read(CHARGES, *days_that_count(squads, run.at)))
            others = [other for other in runs if other.name != run.name]
            tightest = min(budget_usage(rules, squads, others, run.at), key=lambda s: s.left)
            # It is there already if the answer to an earlier push was lost.
            ours = next((other for other in runs if other.name == run.name), None)
            if not ours:
                ours = run.model_copy(update={"dollars": min(run.dollars, _require_left(tightest))})
                snapshot.append(RUNS, ours)
            return Allowance(ours.dollars, tightest.name, tightest.advice)

        allowance = self.store.update(f"Reserve for {run.name}", decide)
        self.outbox.forget(waiting)
        return allowance

    def settle(self, run: SpendRecord) -> None:
        """Record what a run spent. If that fails, the next run on this machine delivers it."""
        self.outbox.keep(run)
        if not self.store:
            return
        waiting = [*self.outbox.records(), run]

        def decide(snapshot: RecordSnapshot) -> None:
            _deliver(snapshot, waiting)
            finished = [day for day in snapshot.pages(RUNS) if day < day_of(run.at)]
            snapshot.compress(RUNS, *finished[-31:])

        self.store.update(f"Settle {run.name}", decide)
        self.outbox.forget(waiting)


def _require_left(usage: BudgetUsage) -> float:
    if usage.left < _TOO_LITTLE:
        held = f" and running jobs hold {dollars(usage.reserved)}" if usage.reserved else ""
        raise LimitReached(
            f"Nothing is left of {usage.name}: {dollars(usage.spent)} is spent{held}. "
            f"{usage.advice}"
        )
    return usage.left


def _deliver(snapshot: RecordSnapshot, records: list[SpendRecord]) -> None:
    """Append the records, but not that of a run which neither reserved nor called the model."""
    for record in records:
        day = day_of(record.at)
        if record.usage.calls or any(c.name == record.name for c in snapshot.read(CHARGES, day)):
            snapshot.append(RUNS, record)
