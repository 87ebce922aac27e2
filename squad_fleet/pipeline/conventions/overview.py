"""Draws a map of a repository's files, so that no role spends a call on listing them."""

import json
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from enum import IntEnum
from functools import cached_property
from posixpath import splitext

from squad_fleet.core.files import Files
from squad_fleet.core.text import counted, shorten
from squad_fleet.languages.catalog import ALL

_ROOM = 3500
_ROOM_FOR_OUTLINE = 1600
_ROOM_FOR_A_LIST = 1000
"""For the names of one folder's subfolders, or of the files at the top."""
_MAX_DEPTH = 30
_MAX_NAME = 100
_SOURCE_SUFFIXES = {suffix for suffixes in ALL.suffixes.values() for suffix in suffixes}
_PLAIN_NAME = re.compile(r"[\w.+@$=~\[\]()-]+")
_TESTS = re.compile(r"(?i)_*(?:tests?|testing|specs?|e2e)_*")
_BESIDE_THE_PRODUCT = re.compile(r"(?i)\..*|docs?|example\w*|samples?|bench\w*|website")
_BULK = re.compile(
    r"(?i)[._]*(?:assets|static|images?|img|icons|fonts|media|locales?|[\w-]*fixtures?|test.?data"
    r"|snapshots|cassettes|golden|corpus|vendor(?:ed)?|third.?party|node_modules|deps|yarn"
    r"|generated|dist)_*"
)


class _Worth(IntEnum):
    """Which folders are unfolded first."""

    SOURCE = 0
    TESTS = 1
    OTHER = 2
    BULK = 3


@dataclass(eq=False)
class _MappedFolder:
    path: str = ""
    """As it is shown, with a slash at its end."""
    depth: int = 0
    worth: _Worth = _Worth.SOURCE
    files: list[str] = field(default_factory=list)
    folders: dict[str, "_MappedFolder"] = field(default_factory=dict)
    is_open: bool = False
    """Whether it has a line of its own."""
    names: list[str] = field(default_factory=list)
    """The files that its line names. The others are counted."""

    def add_folder(self, name: str) -> "_MappedFolder":
        if name not in self.folders:
            worth = max(self.worth, _worth_by_name(name))
            self.folders[name] = _MappedFolder(f"{self.path}{_shown(name)}/", self.depth + 1, worth)
        return self.folders[name]

    @cached_property
    def total(self) -> int:
        return len(self.files) + sum(folder.total for folder in self.folders.values())

    @cached_property
    def has_source(self) -> bool:
        return any(splitext(name)[1] in _SOURCE_SUFFIXES for name in self.files) or any(
            folder.has_source for folder in self.folders.values()
        )

    @cached_property
    def rank(self) -> _Worth:
        return self.worth if self.has_source else max(self.worth, _Worth.OTHER)

    @cached_property
    def children(self) -> list["_MappedFolder"]:
        """The subfolders that there is room to name. One that only holds another is skipped."""
        found = sorted(
            map(_end_of_chain, self.folders.values()), key=lambda it: (it.rank, -it.total)
        )
        kept = _leading([self.folded(it) for it in found], _ROOM_FOR_A_LIST)
        return sorted(found[: len(kept)], key=lambda it: it.path)

    def folded(self, child: "_MappedFolder") -> str:
        return f"{child.path.removeprefix(self.path)} ({child.total})"

    def visible(self) -> Iterator["_MappedFolder"]:
        yield self
        for child in self.children if self.is_open else ():
            yield from child.visible()

    def line(self) -> str:
        entries = [*self.names, *(self.folded(it) for it in self.children if not it.is_open)]
        if unnamed := len(self.files) - len(self.names):
            kind = "more file" if self.names else f"{self._common_suffix} file".strip()
            entries.append(f"[{counted(unnamed, kind)}]")
        if unnamed := len(self.folders) - len(self.children):
            entries.append(f"[{counted(unnamed, 'more folder')}]")
        return f"{self.path or './'}: {' '.join(entries)}" if entries else ""

    @cached_property
    def _common_suffix(self) -> str:
        suffixes = Counter(splitext(name)[1] for name in self.files)
        return _shown(*suffixes) if len(suffixes) == 1 and "" not in suffixes else ""


def repository_map(files: Files) -> str:
    """List the files, a folder to a line. What does not fit is folded, as `name/ (file count)`."""
    root = _tree(files.paths())
    root.is_open, root.names = True, [_shown(name) for name in root.files]
    if len(" ".join(root.names)) > _ROOM_FOR_A_LIST and root.folders:
        root.names = _leading(sorted(root.names, key=lambda it: it[0] == "."), _ROOM_FOR_A_LIST)
    root.names = _leading(root.names, _ROOM - 100)
    _unfold(root, _Worth.TESTS, _ROOM_FOR_OUTLINE, with_names=False)
    for worth in _Worth:
        _unfold(root, worth, _ROOM, with_names=True)
        _unfold(root, worth, _ROOM, with_names=False)
    return _drawn(root)


def _tree(paths: list[str]) -> _MappedFolder:
    root = _MappedFolder()
    for path in paths:
        *above, name = path.split("/", _MAX_DEPTH)
        folder = root
        for part in above:
            folder = folder.add_folder(part)
        folder.files.append(name)
    return root


def _unfold(root: _MappedFolder, worth: _Worth, room: int, *, with_names: bool) -> None:
    """Open folders down to `worth` while the map fits, the shallow and the large ones first."""
    tried = {root}
    while waiting := [it for it in root.visible() if it not in tried and it.rank <= worth]:
        for folder in sorted(waiting, key=lambda it: (it.depth, -it.total)):
            tried.add(folder)
            before = folder.is_open, folder.names
            folder.is_open |= with_names or bool(folder.folders)
            if with_names:
                folder.names = [_shown(name) for name in folder.files[: room // 2]]
            if before != (folder.is_open, folder.names) and len(_drawn(root)) > room:
                folder.is_open, folder.names = before


def _drawn(root: _MappedFolder) -> str:
    return "\n".join(filter(None, (it.line() for it in root.visible() if it.is_open)))


def _end_of_chain(folder: _MappedFolder) -> _MappedFolder:
    while not folder.files and len(folder.folders) == 1:
        (folder,) = folder.folders.values()
    return folder


def _worth_by_name(name: str) -> _Worth:
    patterns = {_BULK: _Worth.BULK, _BESIDE_THE_PRODUCT: _Worth.OTHER, _TESTS: _Worth.TESTS}
    return next((worth for it, worth in patterns.items() if it.fullmatch(name)), _Worth.SOURCE)


def _leading(entries: list[str], room: int) -> list[str]:
    """Take entries from the start for as long as they fit."""
    for count, entry in enumerate(entries):
        if (room := room - len(entry) - 1) < 0:
            return entries[:count]
    return entries


def _shown(name: str) -> str:
    """Quote a name that could pass for two, for a new line or for markup."""
    if len(name) <= _MAX_NAME and _PLAIN_NAME.fullmatch(name):
        return name
    quoted = json.dumps(shorten(name, _MAX_NAME), ensure_ascii=not name.isprintable())
    return quoted.replace("<", r"\u003c").replace("`", r"\u0060")
