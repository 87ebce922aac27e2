"""What differs between two trees, as git reports it."""

import codecs
import os
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from squad_fleet.git.objects import TreeEntry

ChangeStatus = Literal["added", "modified", "deleted", "renamed"]
_STATUS: dict[str, ChangeStatus] = {"A": "added", "D": "deleted", "R": "renamed"}


@dataclass(frozen=True)
class FileChange:
    status: ChangeStatus
    path: str
    old_path: str
    """The same as `path`, unless the file was renamed."""
    old: TreeEntry | None
    new: TreeEntry | None

    @property
    def mode_changed(self) -> bool:
        return self.old is not None and self.new is not None and self.old.mode != self.new.mode


def parse_changes(fields: list[str]) -> list[FileChange]:
    """From `git diff-tree -z --raw`."""
    changes, rest = [], iter(fields)
    for record in rest:
        old_mode, new_mode, old_id, new_id, letter = record[1:].split()
        old_path = next(rest)
        path = next(rest) if letter[0] == "R" else old_path
        old, new = _entry(old_mode, old_id), _entry(new_mode, new_id)
        changes.append(FileChange(_STATUS.get(letter[0], "modified"), path, old_path, old, new))
    return changes


def added_names(diff: bytes) -> str:
    """The lines of a diff that name a new file."""
    lines = re.findall(rb"^diff --git .*(?=\nnew file mode )|^rename to .*", diff, re.MULTILINE)
    return b"\n".join(lines).decode(errors="replace")


def added_text(diff: bytes) -> Iterator[tuple[str, str]]:
    """Each path with the lines added to it, from a diff without context or prefixes."""
    for section in (b"\n" + diff).split(b"\ndiff --git ")[1:]:
        header, _, hunks = section.partition(b"\n@@")
        name = header.partition(b"\n+++ ")[2].removesuffix(b"\t")
        if name.startswith(b'"'):
            name = codecs.decode(name[1:-1], "unicode_escape").encode("latin-1")
        if lines := [line[1:] for line in hunks.split(b"\n") if line.startswith(b"+")]:
            yield os.fsdecode(name), b"\n".join(lines).decode(errors="replace")


def _entry(mode: str, id: str) -> TreeEntry | None:
    return TreeEntry(mode, id) if int(mode) else None
