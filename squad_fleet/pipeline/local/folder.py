"""`.contextkit/squad/`, which people and ContextKit also write."""

import codecs
import os
from dataclasses import dataclass
from datetime import datetime
from itertools import count
from pathlib import Path

from squad_fleet.core.errors import BadInput
from squad_fleet.core.files import MEGABYTE, Folder, decode, write_file
from squad_fleet.sandbox.disk import is_link_free, remove

FOLDER = ".contextkit/squad"
SINGLE = "handoff.md"
MANIFEST = "manifest.md"
CONFIG = "config.md"
_IGNORE = ".gitignore"
_IGNORE_RULES = f"*\n!{CONFIG}\n"
_MAX_BYTES = 200 * MEGABYTE


def repo_path(name: str) -> str:
    return f"{FOLDER}/{name}"


@dataclass(frozen=True)
class SquadFolder:
    root: Path

    def has(self, name: str) -> bool:
        return self._file(name).exists()

    def names(self) -> list[str]:
        self._file(".")
        return [path.removeprefix(repo_path("")) for path in Folder(self.root).paths(FOLDER)]

    def read_bytes(self, name: str) -> bytes | None:
        return Folder(self.root).read(repo_path(name), _MAX_BYTES)

    def read(self, name: str) -> str | None:
        data = self.read_bytes(name)
        return None if data is None else decode(data, repo_path(name))

    def write(self, name: str, text: str) -> None:
        """With the line endings and the byte-order mark that the file has."""
        old = self.read_bytes(name) or b""
        if old and decode(old, repo_path(name)) == text:
            return
        mark = codecs.BOM_UTF8 if old.startswith(codecs.BOM_UTF8) else b""
        ending = "\r\n" if old.count(b"\r\n") * 2 > old.count(b"\n") else "\n"
        self.write_bytes(name, mark + text.replace("\n", ending).encode(errors="replace"))

    def write_bytes(self, name: str, data: bytes) -> None:
        """An empty file is no file."""
        if not data:
            self._file(name).unlink(missing_ok=True)
            return
        if not self.has(_IGNORE):
            write_file(self._file(_IGNORE), _IGNORE_RULES)
        write_file(self._file(name), data)

    def archive_single(self, now: datetime) -> str:
        stem = self._unused(repo_path("handoff-done"), now, ".md")
        for name in [
            SINGLE,
            *(n for n in self.names() if n.startswith("handoff.") and n != SINGLE),
        ]:
            self._file(name).rename(self.root / name.replace("handoff", stem, 1))
        return f"{stem}.md"

    def archive_batch(self, now: datetime) -> str:
        archive = self._unused(f"{FOLDER}-done", now)
        write_file(self.root / archive / _IGNORE, "*\n")
        rest = {file.name for file in self._file(".").iterdir()} - {MANIFEST, CONFIG, _IGNORE}
        for name in [MANIFEST, *rest]:
            self._file(name).rename(self.root / archive / name)
        return archive

    def remove(self) -> None:
        remove(self._file("."))

    def _unused(self, prefix: str, now: datetime, suffix: str = "") -> str:
        stems = (f"{prefix}-{now:%Y%m%d-%H%M%S}" + f"-{n}" * (n > 1) for n in count(1))
        return next(stem for stem in stems if not os.path.lexists(self.root / f"{stem}{suffix}"))

    def _file(self, name: str) -> Path:
        if not is_link_free(self.root, repo_path(name)):
            raise BadInput(
                f"{Path(repo_path(name))} is a link, or lies behind one. Replace the link."
            )
        return self.root / repo_path(name)
