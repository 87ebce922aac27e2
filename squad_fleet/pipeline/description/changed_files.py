"""Lists the files of a diff, each with what a role said of it."""

import os
import re
from collections import Counter
from collections.abc import Iterable, Sequence

from squad_fleet.core.escape import Markdown, code, inline, one_line
from squad_fleet.core.text import counted, shorten
from squad_fleet.git.store import FileChange

_MAX_NOTE = 200
_MAX_FOLDERS = 20
_BEFORE_NOTE = re.compile(r":(?:\d+(?:-\d+)?:?)?(?:\s+|$)|\s+[-\u2013—]\s+")
_BETWEEN_PATHS = re.compile(r",\s*|\s+(?:and|->|→)\s+|\s+\(.*\)$")


def file_list(changes: Sequence[FileChange], entries: Iterable[str], most: int) -> Markdown:
    """Write a list item for each change. Beyond `most`, files are counted by folder.

    `entries` are the roles' claims, as `path: what changed`. The first about a file is its note.
    """
    notes: dict[str, str] = {}
    for entry in entries:
        named, note = [*_BEFORE_NOTE.split(one_line(entry), maxsplit=1), ""][:2]
        for path in (named, *_BETWEEN_PATHS.split(named)) if note else ():
            notes.setdefault(path.strip("`*\"' ").removeprefix("./"), note)
    described_first = sorted(changes, key=lambda change: change.path not in notes)
    lines = [_item(change, notes.get(change.path, "")) for change in described_first[:most]]
    folders = Counter(_top_folder(change.path) for change in described_first[most:]).most_common()
    lines += [
        f"- {counted(count, 'more file')} in {_shown(folder)}"
        for folder, count in folders[:_MAX_FOLDERS]
    ]
    if rest := sum(count for _, count in folders[_MAX_FOLDERS:]):
        lines.append(f"- {counted(rest, 'more file')} in other folders")
    return Markdown("\n".join(lines))


def _item(change: FileChange, note: str) -> str:
    status = {
        "added": " (new)",
        "deleted": " (deleted)",
        "renamed": f" (was {_shown(change.old_path)})",
        "modified": " (mode changed)" if change.mode_changed else "",
    }[change.status]
    said = f": {inline(shorten(note, _MAX_NOTE))}" if note else ""
    return f"- {_shown(change.path)}{status}{said}"


def _top_folder(path: str) -> str:
    return f"{path.partition('/')[0]}/" if "/" in path else "./"


def _shown(path: str) -> Markdown:
    return code(os.fsencode(path).decode(errors="replace"))
