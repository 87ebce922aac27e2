"""Reads and edits git trees a folder at a time, so that a small change is small work."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from posixpath import normpath

from squad_fleet.core.errors import BadInput
from squad_fleet.core.files import MAX_FILE_BYTES, check_size
from squad_fleet.git.objects import FOLDER, SUBMODULE, ObjectDatabase, TreeEntry

# With the other spellings of `.git` that Windows accepts.
_FORBIDDEN_NAME = re.compile(r"\.{0,2}|(?:\.git|git~1)[. ]*(?:[:\\].*)?|.*\0.*", re.I | re.S)
Names = tuple[str, ...]


@dataclass(frozen=True)
class TreeFiles:
    """The `Files` of one git tree."""

    objects: ObjectDatabase
    tree: str

    def read(self, path: str, limit: int = MAX_FILE_BYTES) -> bytes | None:
        path = normpath(path)
        outside = path.split("/")[0] in {"", ".", ".."}
        match None if outside else self.objects.find(f"{self.tree}:{path}"):
            case (id, "blob", size):
                check_size(size, limit, path)
                return self.objects.contents(id)
            case (_, "symlink", _):
                raise BadInput(f"{path} links to a file outside the repository. Replace the link.")
        return None

    def paths(self, folder: str = "") -> list[str]:
        return self._all_paths.copy() if normpath(folder) == "." else _paths(self._below(folder))

    @cached_property
    def entries(self) -> dict[str, TreeEntry]:
        """Every file, link and submodule, by path."""
        return self._below("")

    def entry(self, path: str) -> TreeEntry | None:
        """Of a file, link or submodule."""
        found = self._find(path)
        return found if found and found.mode != FOLDER else None

    def has_folder(self, path: str) -> bool:
        found = self._find(path)
        return found is not None and found.mode == FOLDER

    def submodules(self) -> dict[str, str]:
        """The commit of each, by path."""
        if not self.entry(".gitmodules"):  # spares going through a large tree
            return {}
        return {path: entry.id for path, entry in self.entries.items() if entry.mode == SUBMODULE}

    def edited(self, entries: Mapping[str, TreeEntry | None]) -> str:
        """The id of a new tree. None removes a file; an entry replaces what is in its way."""
        changed = {_names(path): new for path, new in entries.items() if new != self.entry(path)}
        if not changed:
            return self.tree
        folders: dict[Names, dict[str, TreeEntry]] = {(): dict(self.objects.listing(self.tree))}
        for names in changed:
            for depth in range(1, len(names)):
                if (folder := names[:depth]) not in folders:
                    folders[folder] = dict(self._inside(folders[folder[:-1]].get(folder[-1])))
        for names in sorted({*folders, *changed} - {()}, key=len, reverse=True):
            entry = changed.get(names)
            if not entry and folders.get(names):
                entry = TreeEntry(FOLDER, self.objects.write_tree(folders[names]))
            if entry:
                folders[names[:-1]][names[-1]] = entry
            else:
                folders[names[:-1]].pop(names[-1], None)
        return self.objects.write_tree(folders[()])

    @cached_property
    def _all_paths(self) -> list[str]:
        return _paths(self.entries)

    def _below(self, folder: str) -> dict[str, TreeEntry]:
        prefix = f"{normpath(folder)}/".removeprefix("./")
        found, pending = {}, [(prefix, self._find(prefix[:-1]))]
        while pending:
            prefix, parent = pending.pop()
            for name, entry in self._inside(parent).items():
                if entry.mode == FOLDER:
                    pending.append((f"{prefix}{name}/", entry))
                else:
                    found[prefix + name] = entry
        return found

    def _find(self, path: str) -> TreeEntry | None:
        found: TreeEntry | None = TreeEntry(FOLDER, self.tree)
        for name in path.split("/") if path else []:
            found = self._inside(found).get(name)
        return found

    def _inside(self, folder: TreeEntry | None) -> Mapping[str, TreeEntry]:
        return self.objects.listing(folder.id) if folder and folder.mode == FOLDER else {}


def _paths(entries: Mapping[str, TreeEntry]) -> list[str]:
    return sorted(path for path, entry in entries.items() if entry.mode != SUBMODULE)


def _names(path: str) -> Names:
    names = tuple(path.split("/"))
    if any(map(_FORBIDDEN_NAME.fullmatch, names)):
        raise BadInput(f"{path!r} cannot be a path in a repository. Use another name.")
    return names
