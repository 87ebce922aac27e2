"""A project's files as a language examines them, and helpers for reading its manifests."""

import re
import shlex
import shutil
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from squad_fleet.core.errors import BadInput
from squad_fleet.core.files import MAX_FILE_BYTES, Files, decode_lossy
from squad_fleet.core.log import suppressed
from squad_fleet.core.parsers import parse_json, parse_toml

PLAIN_WORDS = re.compile(r"[\w ./:=@,+-]+")
"""Text in which a shell finds nothing to expand, redirect or chain."""


@dataclass(frozen=True)
class Project:
    """What detection may look at: committed files, the checkout and the installed programs."""

    files: Files
    """The files of the base commit."""
    root: Path
    """The checkout, where dependencies may be installed already."""
    search_path: str | None
    """The value of PATH."""

    @cached_property
    def paths(self) -> frozenset[str]:
        """The path of every committed file."""
        return frozenset(self.files.paths())

    def has(self, *paths: str) -> bool:
        """Tell whether any of these files is committed."""
        return not self.paths.isdisjoint(paths)

    def text(self, path: str) -> str:
        """Read a committed file as `searchable_text` does."""
        return searchable_text(self.files, path)

    def program(self, name: str) -> Path | None:
        """Find an installed program on the search path."""
        found = shutil.which(name, path=self.search_path or "")
        return Path(found) if found else None


def searchable_text(files: Files, path: str, limit: int = MAX_FILE_BYTES) -> str:
    """Read a file in any encoding. One that is missing or too large reads as empty."""
    with suppressed(BadInput, because="the file is only searched"):
        return decode_lossy(files.read(path, limit) or b"")
    return ""


def read_manifest_file(files: Files, path: str) -> dict[str, Any]:
    """Parse a JSON or TOML file. A missing one is empty, and a broken one raises BadInput."""
    text = searchable_text(files, path)
    parse = parse_json if path.endswith(".json") else parse_toml
    return table(parse(text, path)) if text.strip() else {}


def manifest_or_empty(files: Files, path: str) -> dict[str, Any]:
    """Parse a JSON or TOML file that a change may have broken, in which case it is empty."""
    with suppressed(BadInput, because="the test run will show a broken manifest"):
        return read_manifest_file(files, path)
    return {}


def table(data: Any, *keys: str) -> dict[str, Any]:
    """Return the table under these nested keys, or an empty one if anything else is there."""
    for key in keys:
        data = data.get(key) if isinstance(data, dict) else None
    return data if isinstance(data, dict) else {}


def parts_matching(pattern: str) -> Callable[[Files, str], list[str]]:
    """Make a reader for `SuiteLayout.config_parts` that finds every match of `pattern`."""
    return lambda files, path: [
        part.strip() for part in re.findall(pattern, searchable_text(files, path), re.MULTILINE)
    ]


def settings_as_variables(
    prefix: str, pattern: str, files: Iterable[Path]
) -> Iterator[tuple[str, str]]:
    """Read the keys and values that `pattern` finds in config files, as `PREFIX_KEY` variables."""
    for file in files:
        with suppressed(OSError, because="a package manager's config file is optional"):
            text = decode_lossy(file.read_bytes())
            for key, value in re.findall(pattern, text, re.MULTILINE | re.IGNORECASE):
                yield f"{prefix}_{key.upper().replace('-', '_')}", value


def existing(paths: Sequence[str], files: Files) -> list[str]:
    """Keep the paths that `files` has, spelled so that no command takes one for an option."""
    present = set(files.paths())
    return [f"./{path}" if path.startswith("-") else path for path in paths if path in present]


def with_arguments(command: str, arguments: Sequence[str]) -> str | None:
    """Append quoted arguments to a command. With none there is nothing to run, so return None."""
    return f"{command} {shlex.join(arguments)}" if arguments else None
