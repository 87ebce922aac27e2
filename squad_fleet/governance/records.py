"""Append-only, versioned records in the state ref: one JSON object a line, in small pages."""

import json
from collections.abc import Callable
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Generic, Literal, TypeVar

from pydantic import AwareDatetime, BaseModel, ConfigDict, ValidationError

from squad_fleet.core.errors import BadInput
from squad_fleet.core.files import MEGABYTE, Files

VERSION = 1
_LARGEST_PAGE = 200 * MEGABYTE


class Record(BaseModel):
    model_config = ConfigDict(frozen=True, allow_inf_nan=False, defer_build=True)

    version: Literal[1] = 1
    id: str
    """Says what happened, so that the same thing appended twice is kept once."""
    at: AwareDatetime


RecordT = TypeVar("RecordT", bound=Record)


def day_of(moment: datetime) -> str:
    return moment.astimezone(UTC).date().isoformat()


def by_day(record: Record) -> str:
    return day_of(record.at)


@dataclass(frozen=True)
class Log(Generic[RecordT]):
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
                raise BadInput(f"{name}, line {number}: {_cause(line)}") from error
        return records


class Book:
    """The records as they stood at one moment, with those appended since."""

    def __init__(self, files: Files) -> None:
        self._files = files
        self.changes: dict[str, bytes] = {}

    def pages(self, log: Log[RecordT]) -> list[str]:
        stored = {*self._files.paths(log.folder), *self.changes}
        inside = (path.split("/", 1) for path in stored if path.endswith(".jsonl"))
        return sorted(page.removesuffix(".jsonl") for top, page in inside if top == log.folder)

    def read(self, log: Log[RecordT], *pages: str) -> list[RecordT]:
        paths = map(log.path, pages)
        return [r for p in paths for r in log.parse(self._data(p), f"{p} in refs/squad/state")]

    def append(self, log: Log[RecordT], record: RecordT) -> bool:
        """False if its page already has a record with this id."""
        page = log.page_of(record)
        if any(other.id == record.id for other in self.read(log, page)):
            return False
        before = self._data(log.path(page)).rstrip(b"\n")
        self.changes[log.path(page)] = (before and before + b"\n") + serialise(record)
        return True

    def _data(self, path: str) -> bytes:
        return self.changes.get(path) or self._files.read(path, _LARGEST_PAGE) or b""


def serialise(record: Record) -> bytes:
    return record.model_dump_json().encode() + b"\n"


def _cause(line: bytes) -> str:
    try:
        version = json.loads(line)["version"]
        if version > VERSION:
            return f"a newer squad-fleet wrote this record (version {version}). Upgrade."
    except (ValueError, KeyError, TypeError, RecursionError):
        pass
    return "this record is damaged. Restore the file from the history of that ref."
