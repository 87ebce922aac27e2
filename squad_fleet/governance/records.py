"""Append-only, versioned records in the state ref: one JSON object a line, in small pages."""

import gzip
import json
import re
import zlib
from collections.abc import Callable
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Generic, Literal, TypeVar

from pydantic import AwareDatetime, BaseModel, ConfigDict, ValidationError

from squad_fleet.core.errors import BadInput
from squad_fleet.core.files import MEGABYTE, Files
from squad_fleet.core.models import refuse_newer
from squad_fleet.git.state import StateRef

VERSION = 1
_LARGEST_PAGE = 200 * MEGABYTE
_WORTH_COMPRESSING = 20_000
_RESTORE = "Restore the file from the history of that ref."


class StateRecord(BaseModel):
    model_config = ConfigDict(frozen=True, allow_inf_nan=False, defer_build=True)

    version: Literal[1] = 1
    id: str
    """Says what happened, so that the same thing appended twice is kept once."""
    at: AwareDatetime


RecordT = TypeVar("RecordT", bound=StateRecord)


def day_of(moment: datetime) -> str:
    return moment.astimezone(UTC).date().isoformat()


def by_day(record: StateRecord) -> str:
    return day_of(record.at)


@dataclass(frozen=True)
class RecordKind(Generic[RecordT]):
    """A kind of record. Pages keep a question cheap: it reads only those that can answer it."""

    folder: str
    kind: type[RecordT]
    page_of: Callable[[RecordT], str] = by_day

    def path(self, page: str) -> str:
        return f"{self.folder}/{page}.jsonl"

    def parse(self, data: bytes, name: str) -> list[RecordT]:
        records = []
        for number, line in enumerate(data.splitlines(), 1):
            try:
                records += [self.kind.model_validate_json(line)] if line.strip() else []
            except ValidationError as error:
                place = f"{name}, line {number}"
                refuse_newer(_version(line), VERSION, place)
                raise BadInput(f"{place}: this record is damaged. {_RESTORE}") from error
        return records


class RecordSnapshot:
    """The records as they stood at one moment, with those appended since."""

    def __init__(self, files: Files) -> None:
        self._files = files
        self.changes: dict[str, bytes | None] = {}

    def pages(self, log: RecordKind[RecordT]) -> list[str]:
        paths = [*self._files.paths(log.folder), *self.changes]
        found = (re.fullmatch(rf"{log.folder}/(.+)\.jsonl(?:\.gz)?", path) for path in paths)
        return sorted({match[1] for match in found if match})

    def read(self, log: RecordKind[RecordT], *pages: str) -> list[RecordT]:
        paths = map(log.path, pages)
        return [record for path in paths for record in log.parse(self._page(path), _named(path))]

    def append(self, log: RecordKind[RecordT], record: RecordT) -> bool:
        """False if its page already has a record with this id."""
        page = log.page_of(record)
        if any(other.id == record.id for other in self.read(log, page)):
            return False
        before = self._file(log.path(page)).rstrip(b"\n")
        self.changes[log.path(page)] = (before and before + b"\n") + serialise(record)
        return True

    def compress(self, log: RecordKind[RecordT], *pages: str) -> None:
        """For pages that are finished. Every job fetches them all, and git hashes every byte."""
        for path in map(log.path, pages):
            if len(self._file(path)) > _WORTH_COMPRESSING:
                self.changes[f"{path}.gz"] = gzip.compress(self._page(path), mtime=0)
                self.changes[path] = None

    def _page(self, path: str) -> bytes:
        """A record that came late follows the compressed ones."""
        try:
            return gzip.decompress(self._file(f"{path}.gz")) + self._file(path)
        except (OSError, EOFError, zlib.error) as error:
            raise BadInput(f"{_named(path + '.gz')} is damaged. {_RESTORE}") from error

    def _file(self, path: str) -> bytes:
        changed = path in self.changes
        return (self.changes[path] if changed else self._files.read(path, _LARGEST_PAGE)) or b""


def _named(path: str) -> str:
    return f"{path} in refs/squad/state"


def serialise(record: StateRecord) -> bytes:
    return record.model_dump_json().encode() + b"\n"


def _version(line: bytes) -> object:
    try:
        return json.loads(line)["version"]
    except (ValueError, KeyError, TypeError, RecursionError):
        return None


# SEAM: Reads and appends records so that jobs on different machines never lose each other's.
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


# SEAM: The audit trail: who asked for, allowed and did what.
class AuditEntry(StateRecord):
    event: str
    """What happened, such as `approved`."""
    subject: str
    """What it happened to: an action, a trigger or a routine."""
    squad: str | None = None
    issue: int | None = None
    by: str = ""
    detail: str = ""


AUDIT = RecordKind("audit", AuditEntry)
