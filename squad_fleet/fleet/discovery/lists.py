"""Changes the entries of a list of squads, and keeps whatever else another tool wrote there."""

import json
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeVar

from squad_fleet.core.errors import BadInput, Unfinished
from squad_fleet.core.files import Folder, decode, read_text, write_file
from squad_fleet.core.host import Host
from squad_fleet.core.locks import lock_file, locked
from squad_fleet.core.parsers import parse_json
from squad_fleet.core.text import slug, suggestion
from squad_fleet.fleet.discovery.directory import SquadDirectory
from squad_fleet.fleet.discovery.finder import Discovery
from squad_fleet.fleet.discovery.locations import locate
from squad_fleet.fleet.formats import REGISTRY, FileFormat, RegistryEntry, tidy_keys

T = TypeVar("T")


def add_peer(
    host: Host, root: Path, discovery: Discovery, name: str, typed: str, *, central: bool
) -> SquadDirectory:
    """Add an entry to the registry, and return the squads that it leads to.

    Nothing is added if it leads only to problems.
    """
    if not name.strip():
        raise BadInput("The name is empty. Give the entry a name.")
    location = locate(typed.strip(), host.cwd, host)
    path = location.as_posix() if isinstance(location, Path) else location.name
    if central or RegistryEntry(typed).is_registry:
        path += f"/{REGISTRY.path}"
    found = discovery.find_from_entry(RegistryEntry(path, name.strip()))
    if found.problems and not found.squads:
        raise (BadInput if found.complete else Unfinished)(found.problems[0])
    add_entry(host, root, REGISTRY, {"name": name.strip(), "path": path}, "path")
    return found


def read_entries(host: Host, root: Path, listing: FileFormat[list[T]]) -> list[T]:
    """Read the usable entries of a list, with a warning for each of the others."""
    text = read_text(Folder(root), listing.path) or ""
    entries, problems = listing.salvage(text) if text.strip() else ([], [])
    for problem in problems:
        host.progress(f"warning: {problem}")
    return entries


def add_entry(
    host: Host, root: Path, listing: FileFormat[Any], entry: dict[str, Any], *identity: str
) -> None:
    """Append an entry. One of the same name may stay if it agrees on the `identity` keys."""
    with _editing(host, root, listing) as entries:
        if (existing := tidy_keys(_named(entries, entry["name"]))) is None:
            entries.append(entry)
        elif any(existing.get(key) != entry.get(key) for key in identity):
            raise BadInput(
                f"{entry['name']} already names {existing.get(identity[0])}. "
                "Remove that entry, or choose another name."
            )


def update_entry(
    host: Host, root: Path, listing: FileFormat[Any], name: str, **values: str
) -> None:
    """Set keys of the entry called `name`. Raises BadInput if there is none."""
    with _editing(host, root, listing) as entries:
        _required(entries, name, listing).update(values)


def remove_entry(host: Host, root: Path, listing: FileFormat[Any], name: str) -> str:
    """Remove the entry called `name`, and return its name as the file had it."""
    with _editing(host, root, listing) as entries:
        entry = _required(entries, name, listing)
        entries.remove(entry)
    return _name(entry)


@contextmanager
def _editing(host: Host, root: Path, listing: FileFormat[Any]) -> Iterator[list[Any]]:
    """Yield the entries as they are in the file, and save them if they were changed."""
    with locked(lock_file(host.cache_dir / "locks" / f"{slug(listing.path)}.lock")):
        original = Folder(root).read(listing.path) or b""
        text = decode(original, listing.path).strip()
        text = text or json.dumps({listing.list_key: []} if listing.list_key else [])
        listing.salvage(text)  # refuses a file that is no list of this kind
        data = parse_json(text, listing.path)
        yield tidy_keys(data)[listing.list_key] if listing.list_key else data
        if data != parse_json(text, listing.path):
            write_file(root / listing.path, _in_the_style_of(original, data))


def _named(entries: list[Any], name: str) -> Any:
    wanted = name.strip().casefold()
    return next((entry for entry in entries if _name(entry).casefold() == wanted), None)


def _required(entries: list[Any], name: str, listing: FileFormat[Any]) -> Any:
    if (entry := _named(entries, name)) is None:
        hint = suggestion(name, map(_name, entries))
        raise BadInput(f"{listing.path} has no entry called {name}.{hint}")
    return entry


def _name(entry: Any) -> str:
    entry = tidy_keys(entry)
    return str(entry.get("name") or entry.get("path", "")).strip() if type(entry) is dict else ""


def _in_the_style_of(original: bytes, data: object) -> bytes:
    indent = re.search(rb"\n([ \t]+)", original)
    text = json.dumps(data, indent=indent[1].decode() if indent else 2, ensure_ascii=False) + "\n"
    # Half of a surrogate pair, which JSON allows, goes back to the escape that it was read from.
    saved = text.encode(errors="backslashreplace")
    return saved.replace(b"\n", b"\r\n") if b"\r\n" in original else saved
