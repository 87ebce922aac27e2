"""ContextKit's list of a batch's tasks, edited in place."""

import re
from dataclasses import dataclass
from datetime import datetime
from typing import Self

from squad_fleet.core.errors import BadInput
from squad_fleet.core.escape import one_line
from squad_fleet.pipeline.handoff import Handoff
from squad_fleet.pipeline.local.folder import MANIFEST, SquadFolder, repo_path

# The format escapes nothing, so the task is whatever lies between the first bar and the last.
_ENTRY = re.compile(
    r"^[ \t]*(?:\d+[.)]|[-*+])[ \t`]*(?P<name>handoff-(?P<number>\d{1,6})\.md)[ \t`]*\|"
    r"(?P<task>.*)\|[ \t]*status[ \t]*:[ \t]*(?P<status>[\w-]*).*$",
    re.IGNORECASE | re.MULTILINE,
)
_MEANT_AS_ENTRY = re.compile(r"[ \t]*(?:\d+[.)]|[-*+])[ \t`]*handoff-\d", re.IGNORECASE)


@dataclass(frozen=True)
class BatchEntry:
    name: str
    number: int
    task: str
    status: str
    """The last phase that was finished."""


class BatchManifest:
    def __init__(self, text: str) -> None:
        self.text = text
        for number, line in enumerate(text.split("\n"), 1):
            if _MEANT_AS_ENTRY.match(line) and not _ENTRY.match(line):
                raise BadInput(
                    f"{repo_path(MANIFEST)}, line {number}: write a task as "
                    '1. handoff-1.md | "the task" | status: pending'
                )

    @classmethod
    def new(cls, created: datetime, fields: dict[str, str]) -> Self:
        header = {"batch": "true", "total": "0", "created": f"{created:%Y-%m-%dT%H:%M:%SZ}"}
        lines = "".join(f"{key}: {value}\n" for key, value in (header | fields).items())
        return cls(f"# Squad Manifest\n\n{lines}\n## Tasks\n")

    @classmethod
    def read(cls, folder: SquadFolder) -> Self | None:
        text = folder.read(MANIFEST)
        return None if text is None else cls(text)

    def write(self, folder: SquadFolder) -> None:
        folder.write(MANIFEST, self.text)

    @property
    def entries(self) -> list[BatchEntry]:
        return [
            BatchEntry(
                found["name"].lower(),
                int(found["number"]),
                re.sub(r'^["“](.*)["”]$', r"\1", found["task"].strip()),
                found["status"].lower(),
            )
            for found in _ENTRY.finditer(self.text)
        ]

    def field(self, key: str) -> str:
        return Handoff(self.text).field(key)

    def set_field(self, key: str, value: str) -> None:
        header = Handoff(self.text)
        header.set_field(key, value)
        self.text = str(header)

    def add(self, number: int, task: str, status: str) -> None:
        line = f'{number}. handoff-{number}.md | "{one_line(task)}" | status: {status}'
        if ends := [found.end() for found in _ENTRY.finditer(self.text)]:
            self.text = f"{self.text[: ends[-1]]}\n{line}{self.text[ends[-1] :]}"
        else:
            self.text = f"{self.text.rstrip()}\n\n{line}\n"
        self.set_field("total", str(len(self.entries)))

    def set_status(self, name: str, status: str) -> None:
        for found in reversed(list(_ENTRY.finditer(self.text))):
            if found["name"].lower() == name:
                start, end = found.span("status")
                self.text = self.text[:start] + status + self.text[end:]
