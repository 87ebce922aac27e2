"""Reserves and settles spend in the state ref, where all jobs see each other's."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from squad_fleet.agent.meter import Allowance
from squad_fleet.core.errors import LimitReached
from squad_fleet.core.files import write_file
from squad_fleet.core.log import suppressed
from squad_fleet.core.text import dollars
from squad_fleet.governance.budget.spend import (
    CHARGES,
    RUNS,
    BudgetUsage,
    SpendRecord,
    budget_usage,
    days_that_count,
    latest_per_run,
)
from squad_fleet.governance.records import RecordSnapshot, RecordStore, day_of, serialise
from squad_fleet.governance.rules import Rules

_TOO_LITTLE = 0.001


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
