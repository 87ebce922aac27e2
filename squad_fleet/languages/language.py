"""What detection looks at, and what it finds."""

import shutil
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from squad_fleet.core.errors import BadInput
from squad_fleet.core.files import MAX_FILE_BYTES, Files, decode_lossy
from squad_fleet.core.parsers import parse_json, parse_toml


@dataclass(frozen=True)
class LanguageCommands:
    registry: str
    """Where its packages come from: `pypi`, `npm`, `go` or `cargo`."""
    test: str | None
    setup: str | None


@dataclass(frozen=True)
class Project:
    files: Files
    """Those of the base commit."""
    root: Path
    """The checkout, where dependencies may be installed already."""
    search_path: str | None

    @cached_property
    def paths(self) -> frozenset[str]:
        return frozenset(self.files.paths())

    def has(self, *paths: str) -> bool:
        return not self.paths.isdisjoint(paths)

    def text(self, path: str) -> str:
        return searchable_text(self.files, path)

    def program(self, name: str) -> Path | None:
        found = shutil.which(name, path=self.search_path or "")
        return Path(found) if found else None


def searchable_text(files: Files, path: str, limit: int = MAX_FILE_BYTES) -> str:
    """For searching, so a missing or huge file reads as empty and any encoding will do."""
    try:
        data = files.read(path, limit) or b""
    except BadInput:
        return ""
    return decode_lossy(data)


def read_manifest_file(files: Files, path: str) -> dict[str, Any]:
    """A JSON or TOML file; empty if it is missing."""
    text = searchable_text(files, path)
    parse = parse_json if path.endswith(".json") else parse_toml
    return table(parse(text, path)) if text.strip() else {}


def table(data: Any, *keys: str) -> dict[str, Any]:
    for key in keys:
        data = data.get(key) if isinstance(data, dict) else None
    return data if isinstance(data, dict) else {}
