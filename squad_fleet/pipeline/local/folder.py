"""`.contextkit/squad/`, which people and ContextKit also write, with its manifest and config."""

import codecs
import os
import re
from dataclasses import dataclass
from datetime import datetime
from itertools import count
from pathlib import Path
from typing import Self, TypeVar

from squad_fleet.core.errors import BadInput
from squad_fleet.core.escape import one_line, printable
from squad_fleet.core.files import MEGABYTE, Folder, decode, write_file
from squad_fleet.core.markdown import words
from squad_fleet.pipeline.handoff import Handoff
from squad_fleet.pipeline.roles import ARCHITECT, PRODUCT_OWNER, Role
from squad_fleet.sandbox.disk import is_link_free, remove

T = TypeVar("T")

FOLDER = ".contextkit/squad"
SINGLE = "handoff.md"
MANIFEST = "manifest.md"
CONFIG = "config.md"
_IGNORE = ".gitignore"
_IGNORE_RULES = f"*\n!{CONFIG}\n"
_MAX_BYTES = 200 * MEGABYTE

# A manifest escapes nothing, so the task is whatever lies between the first bar and the last.
_ENTRY = re.compile(
    r"^[ \t]*(?:\d+[.)]|[-*+])[ \t`]*(?P<name>handoff-(?P<number>\d{1,6})\.md)[ \t`]*\|"
    r"(?P<task>.*)\|[ \t]*status[ \t]*:[ \t]*(?P<status>[\w-]*).*$",
    re.IGNORECASE | re.MULTILINE,
)
_MEANT_AS_ENTRY = re.compile(r"[ \t]*(?:\d+[.)]|[-*+])[ \t`]*handoff-\d", re.IGNORECASE)

_CHECKPOINTS = {"po": (PRODUCT_OWNER,), "architect": (PRODUCT_OWNER, ARCHITECT), "none": ()}
_SWITCH = {"true": True, "false": False, "yes": True, "no": False, "on": True, "off": False}


@dataclass(frozen=True)
class SquadFolder:
    """The folder's files, by name. A link is refused, and git ignores all but the config."""

    root: Path

    def has(self, name: str) -> bool:
        """Tell whether the folder holds this file."""
        return self._file(name).exists()

    def names(self) -> list[str]:
        """List every file in the folder, those in subfolders included."""
        self._file(".")  # refuses a link
        return [path.removeprefix(repo_path("")) for path in Folder(self.root).paths(FOLDER)]

    def read_bytes(self, name: str) -> bytes | None:
        """Read a file, or return None if there is none."""
        return Folder(self.root).read(repo_path(name), _MAX_BYTES)

    def read(self, name: str) -> str | None:
        """Read a file as UTF-8 text, or return None if there is none."""
        data = self.read_bytes(name)
        return None if data is None else decode(data, repo_path(name))

    def write(self, name: str, text: str) -> None:
        """Write text with the line endings and the byte-order mark that the file has."""
        old = self.read_bytes(name) or b""
        if old and decode(old, repo_path(name)) == text:
            return
        mark = codecs.BOM_UTF8 if old.startswith(codecs.BOM_UTF8) else b""
        ending = "\r\n" if old.count(b"\r\n") * 2 > old.count(b"\n") else "\n"
        self.write_bytes(name, mark + text.replace("\n", ending).encode(errors="replace"))

    def write_bytes(self, name: str, data: bytes) -> None:
        """Replace a file in one step. Empty data removes it."""
        if not data:
            self._file(name).unlink(missing_ok=True)
            return
        if not self.has(_IGNORE):
            write_file(self._file(_IGNORE), _IGNORE_RULES)
        write_file(self._file(name), data)

    def archive_single(self, now: datetime) -> str:
        """Rename the single handoff and the files beside it, and return its new path."""
        stem = self._unused_name(repo_path("handoff-done"), now, ".md")
        rest = [name for name in self.names() if name.startswith("handoff.") and name != SINGLE]
        for name in [SINGLE, *rest]:
            self._file(name).rename(self.root / name.replace("handoff", stem, 1))
        return f"{stem}.md"

    def archive_batch(self, now: datetime) -> str:
        """Move a batch's files to a new folder beside this one, and return its path."""
        archive = self._unused_name(f"{FOLDER}-done", now)
        write_file(self.root / archive / _IGNORE, "*\n")
        rest = {file.name for file in self._file(".").iterdir()} - {MANIFEST, CONFIG, _IGNORE}
        for name in [MANIFEST, *rest]:
            self._file(name).rename(self.root / archive / name)
        return archive

    def remove(self) -> None:
        """Delete the folder with all that is in it."""
        remove(self._file("."))

    def _unused_name(self, prefix: str, now: datetime, suffix: str = "") -> str:
        stems = (f"{prefix}-{now:%Y%m%d-%H%M%S}" + f"-{n}" * (n > 1) for n in count(1))
        return next(stem for stem in stems if not os.path.lexists(self.root / f"{stem}{suffix}"))

    def _file(self, name: str) -> Path:
        if not is_link_free(self.root, repo_path(name)):
            raise BadInput(
                f"{Path(repo_path(name))} is a link, or lies behind one. Replace the link."
            )
        return self.root / repo_path(name)


def repo_path(name: str) -> str:
    """Return the path of one of the folder's files from the repository's root."""
    return f"{FOLDER}/{name}"


@dataclass(frozen=True)
class BatchEntry:
    """One task's line in the manifest."""

    name: str
    number: int
    task: str
    status: str
    """The last phase that was finished."""


class BatchManifest:
    """ContextKit's list of a batch's tasks, edited in place."""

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
        """Start a manifest without tasks, with these further fields in its header."""
        header = {"batch": "true", "total": "0", "created": f"{created:%Y-%m-%dT%H:%M:%SZ}"}
        lines = "".join(f"{key}: {value}\n" for key, value in (header | fields).items())
        return cls(f"# Squad Manifest\n\n{lines}\n## Tasks\n")

    @classmethod
    def read(cls, folder: SquadFolder) -> Self | None:
        """Read the folder's manifest, or return None if it holds no batch."""
        text = folder.read(MANIFEST)
        return None if text is None else cls(text)

    def write(self, folder: SquadFolder) -> None:
        """Save the manifest in the folder."""
        folder.write(MANIFEST, self.text)

    @property
    def entries(self) -> list[BatchEntry]:
        """The tasks, in the order of their lines."""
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
        """Return the value of a field of the header, or nothing."""
        return Handoff(self.text).field(key)

    def set_field(self, key: str, value: str) -> None:
        """Set or add a field of the header."""
        header = Handoff(self.text)
        header.set_field(key, value)
        self.text = str(header)

    def add(self, number: int, task: str, status: str) -> None:
        """List a task after the last one, and update the total."""
        line = f'{number}. handoff-{number}.md | "{one_line(task)}" | status: {status}'
        if ends := [found.end() for found in _ENTRY.finditer(self.text)]:
            self.text = f"{self.text[: ends[-1]]}\n{line}{self.text[ends[-1] :]}"
        else:
            self.text = f"{self.text.rstrip()}\n\n{line}\n"
        self.set_field("total", str(len(self.entries)))

    def set_status(self, name: str, status: str) -> None:
        """Change the status on every line that names this handoff."""
        for found in reversed(list(_ENTRY.finditer(self.text))):
            if found["name"].lower() == name:
                start, end = found.span("status")
                self.text = self.text[:start] + status + self.text[end:]


@dataclass(frozen=True)
class ContextKitConfig:
    """The settings of ContextKit's `config.md` that we follow."""

    checkpoints: tuple[Role, ...]
    """The roles after which a run pauses, once each task has had their turn."""
    model_routing: bool
    """Whether the Developer and the Tester use the cheap model."""


def parse_contextkit_config(text: str) -> ContextKitConfig:
    """Parse `config.md`. Raises BadInput, with the line, for a value that is not known."""
    text = re.sub(r"(?s)<!--.*?-->", lambda comment: "\n" * comment[0].count("\n"), printable(text))
    return ContextKitConfig(
        _choice(text, "checkpoint", _CHECKPOINTS, default=()),
        _choice(text, "model_routing", _SWITCH, default=False),
    )


def _choice(text: str, key: str, choices: dict[str, T], default: T) -> T:
    for number, line in enumerate(text.split("\n"), 1):
        name, colon, value = line.partition("#")[0].partition(":")
        if colon and words(name) == words(key):
            if words(value) not in choices:
                raise BadInput(
                    f"{repo_path(CONFIG)}, line {number}: {key} is {value.strip()!r}. "
                    f"Set it to one of {', '.join(choices)}."
                )
            return choices[words(value)]
    return default
