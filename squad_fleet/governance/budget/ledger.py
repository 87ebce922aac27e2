"""Records that this machine has made and the state ref does not have yet."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from squad_fleet.agent.meter import Allowance
from squad_fleet.core.errors import LimitReached
from squad_fleet.core.files import write_file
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


@dataclass(frozen=True)
class SpendOutbox:
    """A file for each record, so that several processes need no lock."""

    folder: Path

    def records(self) -> list[SpendRecord]:
        found = []
        for file in sorted(self.folder.glob("*.jsonl")):
            with suppress(FileNotFoundError):  # another process has just delivered it
                found += RUNS.parse(file.read_bytes(), str(file))
        return found

    def keep(self, record: SpendRecord) -> None:
        """In place of the run's earlier record. A read-only disk must not stop the run."""
        with suppress(OSError):
            earlier = set(self.folder.glob(f"{record.name}.*.jsonl")) - {self._file(record)}
            write_file(self._file(record), serialise(record))
            for file in earlier:
                file.unlink()

    def forget(self, records: Iterable[SpendRecord]) -> None:
        for record in records:
            with suppress(OSError):
                self._file(record).unlink()

    def _file(self, record: SpendRecord) -> Path:
        return self.folder / f"{record.id}.jsonl"


# SEAM: Reserves and settles in the state ref, where all jobs see each other's spend.
_TOO_LITTLE = 0.001


@dataclass(frozen=True)
class SpendLedger:
    journal: RecordStore | None
    """None keeps the records on this machine."""
    outbox: SpendOutbox

    def runs(self, days: set[str]) -> list[SpendRecord]:
        waiting = [run for run in self.outbox.records() if day_of(run.at) in days]
        return latest_per_run(
            [*waiting, *(self.journal.read().read(RUNS, *days) if self.journal else [])]
        )

    def reserve(self, rules: Rules, run: SpendRecord) -> Allowance:
        """Sets aside `run.dollars`, or what the tightest limit has left if that is less."""
        assert self.journal  # wherever there is a squad, there is one
        squads = rules.governing(run.squad)
        waiting = self.outbox.records()

        def decide(book: RecordSnapshot) -> Allowance:
            _deliver(book, waiting)
            runs = latest_per_run(book.read(CHARGES, *days_that_count(squads, run.at)))
            others = [other for other in runs if other.name != run.name]
            tightest = min(budget_usage(rules, squads, others, run.at), key=lambda s: s.left)
            # It is there already if the answer to an earlier push was lost.
            ours = next((other for other in runs if other.name == run.name), None)
            if not ours:
                ours = run.model_copy(update={"dollars": min(run.dollars, _left(tightest))})
                book.append(RUNS, ours)
            return Allowance(ours.dollars, tightest.name, tightest.advice)

        allowance = self.journal.update(f"Reserve for {run.name}", decide)
        self.outbox.forget(waiting)
        return allowance

    def settle(self, run: SpendRecord) -> None:
        """If this fails, the record goes with the next run's on this machine."""
        self.outbox.keep(run)
        if not self.journal:
            return
        waiting = [*self.outbox.records(), run]

        def decide(book: RecordSnapshot) -> None:
            _deliver(book, waiting)
            book.compress(RUNS, *[day for day in book.pages(RUNS) if day < day_of(run.at)][-31:])

        self.journal.update(f"Settle {run.name}", decide)
        self.outbox.forget(waiting)


def _left(standing: BudgetUsage) -> float:
    if standing.left < _TOO_LITTLE:
        held = f" and running jobs hold {dollars(standing.reserved)}" if standing.reserved else ""
        raise LimitReached(
            f"Nothing is left of {standing.name}: {dollars(standing.spent)} is spent{held}. "
            f"{standing.advice}"
        )
    return standing.left


def _deliver(book: RecordSnapshot, records: list[SpendRecord]) -> None:
    for record in records:
        day = day_of(record.at)
        if record.usage.calls or any(c.name == record.name for c in book.read(CHARGES, day)):
            book.append(RUNS, record)
