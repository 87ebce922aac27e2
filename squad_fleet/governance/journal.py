"""Reads and appends records so that jobs on different machines never lose each other's."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeVar

from squad_fleet.core.files import Files
from squad_fleet.git.state import StateRef
from squad_fleet.governance.records import RecordSnapshot

T = TypeVar("T")


@dataclass(frozen=True)
class RecordStore:
    state: StateRef

    def read(self) -> RecordSnapshot:
        return RecordSnapshot(self.state.read())

    def update(self, message: str, decide: Callable[[RecordSnapshot], T]) -> T:
        """Stores all that `decide` appends, or nothing if it raises, and gives what it returns.

        When another job wins the race, `decide` is called again with that job's records.
        """
        results: list[T] = []

        def change(files: Files) -> dict[str, bytes | None]:
            book = RecordSnapshot(files)
            results.append(decide(book))
            return book.changes

        self.state.update(change, message)
        return results[-1]
