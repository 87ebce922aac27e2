"""Records that this machine has made and the state ref does not have yet."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from squad_fleet.core.files import write_file
from squad_fleet.governance.budget.runs import RUNS, SpendRecord
from squad_fleet.governance.records import serialise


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
