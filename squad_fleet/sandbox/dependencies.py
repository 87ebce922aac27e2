"""Installed dependencies: the user's, or those of set-up. Copies share them, read-only."""

import os
import subprocess
import tempfile
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import Path

from squad_fleet.core.errors import SquadError
from squad_fleet.core.host import Host
from squad_fleet.git.checkout import Checkout
from squad_fleet.languages.catalog import ALL
from squad_fleet.sandbox import disk
from squad_fleet.sandbox.machine import credential_files
from squad_fleet.sandbox.plan import Mount

_FOLDERS = [*ALL.dependency_folders, *ALL.likely_dependency_folders]
_MOUNTED = [*(folder.path for folder in [*ALL.caches, *ALL.versions]), *ALL.prefixes.values()]
_LONG_AGO = 400_000_000


class Dependencies:
    """The dependency folders and generated files inside the project.

    They come from the user's checkout or from set-up. Paths are relative to the checkout.
    """

    def __init__(self, parent: Path, checkout: Checkout, configured: Sequence[str]) -> None:
        self._folder = Path(tempfile.mkdtemp(dir=parent))
        self._configured = configured
        self._generated = self._folder / "generated"
        self._generated.mkdir()
        self.from_checkout: dict[str, Path] = {}
        self._from_setup: dict[str, Path] = {}
        self._mirrors: dict[str, Path] = {}
        self._generated_paths: set[str] = set()
        for path in self._in_checkout(checkout):
            if self.is_folder(checkout.root, path):
                self.from_checkout[path] = (checkout.root / path).resolve()
            else:
                self.keep_generated(checkout.root, path)

    def paths(self) -> list[str]:
        """List the dependency folders, from either source."""
        return sorted({*self.from_checkout, *self._from_setup})

    def provided(self) -> set[str]:
        """Return every folder and file that a copy gets from here, and so is no change."""
        return {*self.paths(), *self._generated_paths}

    def is_folder(self, root: Path, path: str) -> bool:
        """Tell whether `path` below `root` holds dependencies, by its name or a marker."""
        named = _matches(path, [*_FOLDERS, *self._configured])
        return _has_marker(root / path) or (named and (root / path).is_dir())

    def mounts(self, work: Path, root: Path, caches: Path) -> list[Mount]:
        """Show the folders in the copy `work`, which the sandbox sees at `root`.

        The caches that tools write inside them are kept below `caches`.
        """
        mounts = []
        for path in self.paths():
            if not can_mount(work, path, self._source(path)):
                continue
            self._mirror_if_needed(path)
            source = self._source(path)
            mounts.append(Mount(source, root / path))
            if path in self.from_checkout and not self.from_checkout[path].is_relative_to(root):
                mounts.append(Mount(source, self.from_checkout[path]))  # its scripts name this path
            for name in ALL.dependency_folders.get(Path(path).name, ()):
                cache = disk.make_real_folders(caches, Path(path, name))
                mounts.append(Mount(cache, root / path / name, writable=True))
        return mounts

    def add_generated(self, work: Path) -> None:
        """Copy the files that installing generated into a copy that lacks them."""
        for child in self._generated.iterdir():
            disk.copy_into(child, work / child.name)

    def move_into(self, work: Path) -> None:
        """Put real, writable folders into a copy, since installers delete and remake them."""
        for path in self.paths():
            if not can_mount(work, path, self._source(path)):
                continue
            disk.remove(work / path)
            if path in self._from_setup:
                self._from_setup.pop(path).rename(work / path)
            else:
                _duplicate(self.from_checkout[path], work / path)
                for name in credential_files(work / path):
                    (work / path / name).unlink()

    def forget_setup(self) -> None:
        """Drop what set-up made."""
        self._from_setup.clear()

    def keep(self, work: Path, path: str) -> None:
        """Take a dependency folder out of the copy in which it was installed."""
        self._from_setup[path] = (work / path).rename(self._new_place())

    def keep_generated(self, work: Path, path: str) -> None:
        """Save a file that installing generated in `work`, for every later copy."""
        self._generated_paths.add(path)
        target = disk.make_real_folders(self._generated, Path(path).parent) / Path(path).name
        disk.remove(target)
        disk.copy_into(work / path, target)
        # Older than any source file, so that no build tool takes it for up to date.
        os.utime(target, (_LONG_AGO, _LONG_AGO), follow_symlinks=False)

    def _in_checkout(self, checkout: Checkout) -> list[str]:
        untracked = checkout.untracked()
        certain = [
            path
            for path in untracked
            if Path(path).name in ALL.dependency_folders or _has_marker(checkout.root / path)
        ]
        globs = [*_FOLDERS, *ALL.generated, *self._configured]
        named = [path for path in untracked if _matches(path, globs)]
        named += [path for path in self._configured if os.path.lexists(checkout.root / path)]
        return sorted({*certain, *checkout.git.ignored(named)})

    def _source(self, path: str) -> Path:
        return self._from_setup.get(path) or self._mirrors.get(path) or self.from_checkout[path]

    def _mirror_if_needed(self, path: str) -> None:
        """Mirror a folder that needs mount points for caches: the user's must get none."""
        is_ours = path in self._from_setup or path in self._mirrors
        if ALL.dependency_folders.get(Path(path).name) and not is_ours:
            mirror = self._new_place()
            if not _copy("-al", self.from_checkout[path], mirror):  # another file system
                disk.remove(mirror)
                _duplicate(self.from_checkout[path], mirror)
            self._mirrors[path] = mirror

    def _new_place(self) -> Path:
        return Path(tempfile.mkdtemp(dir=self._folder), "content")


@dataclass(frozen=True)
class PackageCaches:
    """What package managers keep in the home directory, for sandboxes that lack the user's."""

    installed: Path
    """The home directory of set-up, which no role can write."""
    host: Host

    def has(self, path: str) -> bool:
        """Tell whether set-up put anything into this folder of its home directory."""
        folder = self.installed / path
        return disk.is_link_free(self.installed, path) and folder.is_dir() and any(folder.iterdir())

    def mounts(self, home: Path) -> list[Mount]:
        """Show each large folder in `home`, from set-up if that made it, or else the user's."""
        users = {cache.path: cache.locate(self.host) for cache in ALL.caches}
        ours = {path: self.installed / path for path in _MOUNTED if self.has(path)}
        sources = {path: folder for path, folder in users.items() if folder.is_dir()} | ours
        return [Mount(source, home / path) for path, source in sources.items()]

    def copy_small_files(self, home: Path) -> None:
        """Give a copy's home directory its own duplicate of whatever else set-up left."""
        large = {self.installed / path for path in [*_MOUNTED, *ALL.downloads]}
        disk.copy_into(self.installed, home, skip=large.__contains__)


def can_mount(work: Path, path: str, source: Path) -> bool:
    """Tell whether the tree in `work` has the parent folder of `path`, and nothing in its place."""
    place = work / path
    if not (disk.is_link_free(work, Path(path).parent) and place.parent.is_dir()):
        return False
    if place.is_symlink():
        return place.readlink() == source
    return not place.exists() or (place.is_dir() and not any(place.iterdir()))


def in_generated_folder(path: str) -> bool:
    """Tell whether a file lies in a folder that installing generates, such as `*.egg-info`."""
    return any(_matches(folder, ALL.generated) for folder in disk.parent_folders(path))


def _matches(path: str, globs: Iterable[str]) -> bool:
    return any(fnmatchcase(f"/{path}", f"*/{glob}") for glob in globs)


def _has_marker(folder: Path) -> bool:
    return any(disk.is_readable(folder / marker) for marker in ALL.dependency_markers)


def _duplicate(source: Path, target: Path) -> None:
    if not _copy("-a", source, target):
        raise SquadError(
            f"{source} cannot be copied. Check that it is readable, and the free space."
        )


def _copy(option: str, source: Path, target: Path) -> bool:
    done = subprocess.run(["/bin/cp", option, source, target], capture_output=True, env={})
    return done.returncode == 0
