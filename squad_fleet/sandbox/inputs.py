"""Which files of a tree a set-up depends on.

No list of manifests is complete, and the whole tree differs with every commit. So the files' access
times tell what set-up really read.
"""

import os
from collections.abc import Set
from hashlib import sha256
from pathlib import Path
from posixpath import basename, dirname, join, splitext

from squad_fleet.core.log import suppressed
from squad_fleet.git.objects import EXECUTABLE, FILE, TreeFiles
from squad_fleet.languages.catalog import ALL

_SOURCE_FOLDERS = ["", "src", "lib"]
"""Where, beside a manifest, an editable install looks for top-level packages."""


class ReadWatcher:
    """The observer of which committed files in a folder are read or changed from now on."""

    def __init__(self, folder: Path, files: TreeFiles) -> None:
        self._folder, self._files = folder, files
        plain = (path for path, entry in files.entries.items() if entry.mode in (FILE, EXECUTABLE))
        watched = plain if _records_reads(folder.parent / "probe") else ()
        self._before = {path: _set_access_time_back(folder / path) for path in watched}

    def read(self) -> frozenset[str]:
        """Return those files. What cannot be watched counts as read, as do links and submodules."""
        untouched = {
            path for path, times in self._before.items() if _times(self._folder / path) == times
        }
        return frozenset(self._files.entries.keys() - untouched)


def inputs_digest(files: TreeFiles, read: Set[str]) -> str:
    """Digest the contents of the files in `read`, and the names that set-up may have looked for.

    Those are the names of manifests, of files like the ones that it read, and of whatever lies
    directly in a project's folder.
    """
    entries = files.entries
    names = {*ALL.manifests, *map(basename, read)}
    kinds = set(map(_folder_and_suffix, read))
    alike = {p for p in entries if basename(p) in names or _folder_and_suffix(p) in kinds}
    projects = {"", *(dirname(path) for path in entries if basename(path) in ALL.manifests)}
    listed = {join(folder, below).rstrip("/") for folder in projects for below in _SOURCE_FOLDERS}
    children, level = set(), set(entries)
    while level:
        children |= {path for path in level if dirname(path) in listed}
        level = set(map(dirname, level)) - {""}
    contents = [(path, entries.get(path)) for path in sorted(read)]
    return sha256(ascii([contents, sorted(alike | children)]).encode()).hexdigest()


def _folder_and_suffix(path: str) -> tuple[str, str]:
    return dirname(path), splitext(path)[1]


def _records_reads(probe: Path) -> bool:
    probe.write_bytes(b".")
    before = _set_access_time_back(probe)
    probe.read_bytes()
    return _times(probe) != before


def _set_access_time_back(file: Path) -> tuple[int, ...]:
    """Most file systems record a read only if the last one was before the last change."""
    os.utime(file, ns=(0, file.lstat().st_mtime_ns), follow_symlinks=False)
    return _times(file)


def _times(file: Path) -> tuple[int, ...]:
    with suppressed(OSError, because="set-up may have removed it"):
        found = file.lstat()
        return found.st_atime_ns, found.st_mtime_ns, found.st_ctime_ns
    return ()
