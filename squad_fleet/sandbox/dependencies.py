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
from squad_fleet.languages.catalog import gather
from squad_fleet.sandbox.disk import (
    copy_into,
    is_link_free,
    is_readable,
    make_real_folders,
    parent_folders,
    remove,
)
from squad_fleet.sandbox.machine import credential_files
from squad_fleet.sandbox.plan import Mount

_CERTAIN_FOLDERS = dict(gather(lambda language: language.dependencies.certain_folders.items()))
_FOLDERS = [*_CERTAIN_FOLDERS, *gather(lambda language: language.dependencies.folders)]
_MARKERS = gather(lambda language: language.dependencies.markers)
_GENERATED = gather(lambda language: language.dependencies.generated)
_LONG_AGO = 400_000_000

PREFIXES = dict(gather(lambda language: language.toolchain.prefixes.items()))
"""By variable, the folders of the home directory in which set-up installs programs."""
_CACHES = gather(lambda language: language.toolchain.caches)
_MOUNTED = [
    *(cache.path for cache in _CACHES),
    *(folder.path for folder in gather(lambda language: language.toolchain.versions)),
    *PREFIXES.values(),
]
_DOWNLOADS = gather(lambda language: language.toolchain.downloads)


class Dependencies:
    """The dependency folders and generated files inside the project.

    They come from the user's checkout or from set-up. Paths are relative to the checkout.
    """

    def __init__(self, folder: Path, checkout: Checkout, configured: Sequence[str]) -> None:
        self._folder = folder
        self._configured = configured
        self._generated = folder / "generated"
        self._generated.mkdir(parents=True)
        self.from_checkout: dict[str, Path] = {}
        self._from_setup: dict[str, Path] = {}
        self._mirrors: dict[str, Path] = {}
        self._generated_paths: set[str] = set()
        for path in self._in_checkout(checkout):
            source = checkout.root / path
            if self.is_folder(checkout.root, path):
                self.from_checkout[path] = source.resolve()
            else:
                self._keep_generated(source, path)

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
            for name in _CERTAIN_FOLDERS.get(Path(path).name, ()):
                cache = make_real_folders(caches, Path(path, name))
                mounts.append(Mount(cache, root / path / name, writable=True))
        return mounts

    def add_generated(self, work: Path) -> None:
        """Copy the files that installing generated into a copy that lacks them."""
        for child in self._generated.iterdir():
            copy_into(child, work / child.name)

    def move_into(self, work: Path) -> None:
        """Put real, writable folders into a copy, since installers delete and remake them."""
        for path in self.paths():
            if not can_mount(work, path, self._source(path)):
                continue
            remove(work / path)
            if path in self._from_setup:
                self._from_setup.pop(path).rename(work / path)
            else:
                _duplicate(self.from_checkout[path], work / path)
                for name in credential_files(work / path):
                    (work / path / name).unlink()

    def keep(self, work: Path, path: str) -> None:
        """Take a dependency folder out of the copy in which it was installed."""
        self._from_setup[path] = (work / path).rename(self._new_place())

    def keep_generated(self, work: Path, paths: Iterable[str]) -> None:
        """Save files that installing generated in `work`, for every later copy."""
        for path in paths:
            self._keep_generated(work / path, path)

    def _in_checkout(self, checkout: Checkout) -> list[str]:
        untracked = checkout.untracked()
        certain = [
            path
            for path in untracked
            if Path(path).name in _CERTAIN_FOLDERS or _has_marker(checkout.root / path)
        ]
        globs = [*_FOLDERS, *_GENERATED, *self._configured]
        named = [path for path in untracked if _matches(path, globs)]
        named += [path for path in self._configured if os.path.lexists(checkout.root / path)]
        return sorted({*certain, *checkout.git.ignored(named)})

    def _keep_generated(self, source: Path, path: str) -> None:
        self._generated_paths.add(path)
        target = make_real_folders(self._generated, Path(path).parent) / source.name
        remove(target)
        copy_into(source, target)
        # Older than any source file, so that no build tool takes it for up to date.
        os.utime(target, (_LONG_AGO, _LONG_AGO), follow_symlinks=False)

    def _source(self, path: str) -> Path:
        return self._from_setup.get(path) or self._mirrors.get(path) or self.from_checkout[path]

    def _mirror_if_needed(self, path: str) -> None:
        """Mirror a folder that needs mount points for caches: the user's must get none."""
        if _CERTAIN_FOLDERS.get(Path(path).name) and path not in {
            *self._from_setup,
            *self._mirrors,
        }:
            mirror = self._new_place()
            if not _copy("-al", self.from_checkout[path], mirror):  # another file system
                remove(mirror)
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
        return is_link_free(self.installed, path) and folder.is_dir() and any(folder.iterdir())

    def mounts(self, home: Path) -> list[Mount]:
        """Show each large folder in `home`, from set-up if that made it, or else the user's."""
        users = {cache.path: cache.locate(self.host) for cache in _CACHES}
        ours = {path: self.installed / path for path in _MOUNTED if self.has(path)}
        sources = {path: folder for path, folder in users.items() if folder.is_dir()} | ours
        return [Mount(source, home / path) for path, source in sources.items()]

    def copy_small_files(self, home: Path) -> None:
        """Give a copy's home directory its own duplicate of whatever else set-up left."""
        large = {self.installed / path for path in [*_MOUNTED, *_DOWNLOADS]}
        copy_into(self.installed, home, skip=large.__contains__)


def can_mount(work: Path, path: str, source: Path) -> bool:
    """Tell whether the tree in `work` has the parent folder of `path`, and nothing in its place."""
    place = work / path
    if not (is_link_free(work, Path(path).parent) and place.parent.is_dir()):
        return False
    if place.is_symlink():
        return place.readlink() == source
    return not place.exists() or (place.is_dir() and not any(place.iterdir()))


def in_generated_folder(path: str) -> bool:
    """Tell whether a file lies in a folder that installing generates, such as `*.egg-info`."""
    return any(_matches(folder, _GENERATED) for folder in parent_folders(path))


def _matches(path: str, globs: Iterable[str]) -> bool:
    return any(fnmatchcase(f"/{path}", f"*/{glob}") for glob in globs)


def _has_marker(folder: Path) -> bool:
    return any(is_readable(folder / marker) for marker in _MARKERS)


def _duplicate(source: Path, target: Path) -> None:
    if not _copy("-a", source, target):
        raise SquadError(
            f"{source} cannot be copied. Check that it is readable, and the free space."
        )


def _copy(option: str, source: Path, target: Path) -> bool:
    return not subprocess.run(
        ["/bin/cp", option, source, target], capture_output=True, env={}
    ).returncode
