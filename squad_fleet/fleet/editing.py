"""Changes the entries of a list file, and keeps whatever else another tool wrote there."""

import json
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from filelock import FileLock

from squad_fleet.core.errors import BadInput
from squad_fleet.core.files import Folder, decode, write_file
from squad_fleet.core.host import Host
from squad_fleet.core.parsers import parse_json
from squad_fleet.core.text import slug, suggestion
from squad_fleet.fleet.formats import Format, tidy_keys


@contextmanager
def editing(host: Host, root: Path, listing: Format[Any]) -> Iterator[list[Any]]:
    """Yields the entries as they are in the file, and saves them if they were changed."""
    with FileLock(host.cache_dir / "locks" / f"{slug(listing.path)}.lock"):
        original = Folder(root).read(listing.path) or b""
        text = decode(original, listing.path).strip()
        text = text or json.dumps({listing.entries: []} if listing.entries else [])
        listing.salvage(text)
        data = parse_json(text, listing.path)
        yield tidy_keys(data)[listing.entries] if listing.entries else data
        if data != parse_json(text, listing.path):
            write_file(root / listing.path, _in_the_style_of(original, data))


def named(entries: list[Any], name: str) -> Any | None:
    wanted = name.strip().casefold()
    return next((entry for entry in entries if _name(entry).casefold() == wanted), None)


def require(entries: list[Any], name: str, listing: Format[Any]) -> Any:
    if (entry := named(entries, name)) is None:
        hint = suggestion(name, map(_name, entries))
        raise BadInput(f"{listing.path} has no entry called {name}.{hint}")
    return entry


def add(entries: list[Any], entry: dict[str, Any], location: str) -> bool:
    """False if it is there already. `location` is the key that says where an entry leads."""
    if (existing := named(entries, entry["name"])) is None:
        entries.append(entry)
    elif any(tidy_keys(existing).get(key) != entry[key] for key in {location, "ref"} & {*entry}):
        leads_to = tidy_keys(existing).get(location)
        raise BadInput(f"{entry['name']} already names {leads_to}. Remove it or use another name.")
    return existing is None


def _name(entry: Any) -> str:
    entry = tidy_keys(entry)
    return str(entry.get("name") or entry.get("path", "")).strip() if type(entry) is dict else ""


def _in_the_style_of(original: bytes, data: object) -> bytes:
    indent = re.search(rb"\n([ \t]+)", original)
    text = json.dumps(data, indent=indent[1].decode() if indent else 2, ensure_ascii=False) + "\n"
    # Half of a surrogate pair, which JSON allows, goes back to the escape that it was read from.
    saved = text.encode(errors="backslashreplace")
    return saved.replace(b"\n", b"\r\n") if b"\r\n" in original else saved
