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
from squad_fleet.sandbox.disk import copy_into, is_link_free, is_readable, make_real_folders, remove
from squad_fleet.sandbox.machine import credential_files
from squad_fleet.sandbox.plan import Mount

_FOLDERS = """
    node_modules vendor bower_components __pypackages__ .pixi deps .yarn .yarn/cache .yarn/unplugged
""".split()
# What editable installs and Yarn generate inside the source tree.
_GENERATED = ["*.egg-info", "_version.py", "*.so", "*.dylib", ".pnp.*", ".yarn/install-state.gz"]
# Test runners and bundlers write here.
_NODE_CACHES = [".cache", ".tmp", ".vite", ".vite-temp", ".vitest"]
_LONG_AGO = 400_000_000


class Dependencies:
    """Paths are relative to the checkout."""

    def __init__(self, folder: Path, checkout: Checkout, configured: Sequence[str]) -> None:
        self._folder = folder
        self._configured = configured
        self._generated = folder / "generated"
        self._generated.mkdir(parents=True)
        self.borrowed: dict[str, Path] = {}
        self._ours: dict[str, Path] = {}
        self._mirrors: dict[str, Path] = {}
        self._remembered: set[str] = set()
        for path in self._in_checkout(checkout):
            source = checkout.root / path
            if self.is_folder(checkout.root, path):
                self.borrowed[path] = source.resolve()
            else:
                self._remember(source, path)

    def paths(self) -> list[str]:
        return sorted({*self.borrowed, *self._ours})

    def provided(self) -> set[str]:
        """Every folder and file that a copy gets from here, and so is no change."""
        return {*self.paths(), *self._remembered}

    def is_folder(self, root: Path, path: str) -> bool:
        named = _matches(path, [*_FOLDERS, *self._configured])
        return _is_environment(root / path) or (named and (root / path).is_dir())

    def mounts(self, work: Path, root: Path, caches: Path) -> list[Mount]:
        """For the copy in `work`, which the sandbox sees at `root`."""
        mounts = []
        for path in self.paths():
            if not can_mount(work, path, self._source(path)):
                continue
            self._mirror_if_needed(path)
            source = self._source(path)
            mounts.append(Mount(source, root / path))
            if path in self.borrowed and not self.borrowed[path].is_relative_to(root):
                mounts.append(Mount(source, self.borrowed[path]))  # its scripts name this path
            if Path(path).name == "node_modules":
                for name in _NODE_CACHES:
                    cache = make_real_folders(caches, Path(path, name))
                    mounts.append(Mount(cache, root / path / name, writable=True))
        return mounts

    def add_generated(self, work: Path) -> None:
        for child in self._generated.iterdir():
            copy_into(child, work / child.name)

    def lend(self, work: Path) -> None:
        """Puts real, writable folders into a copy, since installers delete and remake them."""
        for path in self.paths():
            if not can_mount(work, path, self._source(path)):
                continue
            remove(work / path)
            if path in self._ours:
                self._ours.pop(path).rename(work / path)
            else:
                _duplicate(self.borrowed[path], work / path)
                for name in credential_files(work / path):
                    (work / path / name).unlink()

    def keep(self, work: Path, path: str) -> None:
        """Takes a dependency folder out of the copy in which it was installed."""
        self._ours[path] = (work / path).rename(self._new_place())

    def keep_generated(self, work: Path, paths: Iterable[str]) -> None:
        for path in paths:
            self._remember(work / path, path)

    def _in_checkout(self, checkout: Checkout) -> list[str]:
        untracked = checkout.untracked()
        certain = [
            path
            for path in untracked
            if Path(path).name == "node_modules" or _is_environment(checkout.root / path)
        ]
        shapes = [*_FOLDERS, *_GENERATED, *self._configured]
        named = [path for path in untracked if _matches(path, shapes)]
        named += [path for path in self._configured if os.path.lexists(checkout.root / path)]
        return sorted({*certain, *checkout.git.ignored(named)})

    def _remember(self, source: Path, path: str) -> None:
        self._remembered.add(path)
        target = make_real_folders(self._generated, Path(path).parent) / source.name
        remove(target)
        copy_into(source, target)
        # Older than any source file, so that no build tool takes it for up to date.
        os.utime(target, (_LONG_AGO, _LONG_AGO), follow_symlinks=False)

    def _source(self, path: str) -> Path:
        return self._ours.get(path) or self._mirrors.get(path) or self.borrowed[path]

    def _mirror_if_needed(self, path: str) -> None:
        """node_modules needs places for its caches, and the user's own must not get any."""
        if Path(path).name == "node_modules" and path not in {*self._ours, *self._mirrors}:
            mirror = self._new_place()
            if not _copy("-al", self.borrowed[path], mirror):  # another file system
                remove(mirror)
                _duplicate(self.borrowed[path], mirror)
            self._mirrors[path] = mirror

    def _new_place(self) -> Path:
        return Path(tempfile.mkdtemp(dir=self._folder), "content")


def _matches(path: str, shapes: Iterable[str]) -> bool:
    return any(fnmatchcase(f"/{path}", f"*/{shape}") for shape in shapes)


def _is_environment(folder: Path) -> bool:
    return any(is_readable(folder / sign) for sign in ("pyvenv.cfg", "conda-meta"))


def can_mount(work: Path, path: str, source: Path) -> bool:
    """False if the tree in `work` lacks the parent folder, or has something of that name."""
    place = work / path
    if not (is_link_free(work, Path(path).parent) and place.parent.is_dir()):
        return False
    if place.is_symlink():
        return place.readlink() == source
    return not place.exists() or (place.is_dir() and not any(place.iterdir()))


def _duplicate(source: Path, target: Path) -> None:
    if not _copy("-a", source, target):
        raise SquadError(
            f"{source} cannot be copied. Check that it is readable, and the free space."
        )


def _copy(option: str, source: Path, target: Path) -> bool:
    return not subprocess.run(
        ["/bin/cp", option, source, target], capture_output=True, env={}
    ).returncode


# SEAM: What package managers keep in the home directory, for sandboxes that have none of the
# SEAM: user's.
PYTHON_USER_BASE = ".local/share/python"
"""For `pip install --user`, since the user's ~/.local/bin may be there, read-only."""

# Large, and only read once installed. Each with the variables that move it, and its path there.
_STORES: dict[str, dict[str, str]] = {
    "go/pkg/mod": {"GOMODCACHE": "", "GOPATH": "pkg/mod"},
    ".cargo/registry": {"CARGO_HOME": "registry"},
    ".cargo/git": {"CARGO_HOME": "git"},
    ".m2/repository": {},
    ".nuget/packages": {"NUGET_PACKAGES": ""},
    ".yarn/berry/cache": {},
    ".cache/node/corepack": {"COREPACK_HOME": ""},
    ".cache/ms-playwright": {},
    ".cache/pypoetry/virtualenvs": {},
    ".local/share/virtualenvs": {},
}
_ONLY_FROM_SETUP = [PYTHON_USER_BASE, ".local/share/uv/python"]
_DOWNLOADS = """
    .npm/_cacache .cache/pip .cache/uv .cache/go-build .cache/yarn .cache/pnpm
    .cache/pypoetry/artifacts .cache/pypoetry/cache .local/share/pnpm/store
""".split()


@dataclass(frozen=True)
class PackageCaches:
    installed: Path
    """The home directory of set-up, which no role can write."""
    host: Host

    def has(self, store: str) -> bool:
        folder = self.installed / store
        return is_link_free(self.installed, store) and folder.is_dir() and any(folder.iterdir())

    def mounts(self, home: Path) -> list[Mount]:
        """Each store from set-up if that made one, else the user's."""
        users = {store: self._users(store) for store in _STORES}
        ours = {s: self.installed / s for s in [*_STORES, *_ONLY_FROM_SETUP] if self.has(s)}
        sources = {store: folder for store, folder in users.items() if folder.is_dir()} | ours
        return [Mount(source, home / store) for store, source in sources.items()]

    def furnish(self, home: Path) -> None:
        """Gives a copy's home its own duplicate of whatever else set-up left."""
        large = {self.installed / path for path in [*_STORES, *_ONLY_FROM_SETUP, *_DOWNLOADS]}
        copy_into(self.installed, home, skip=large.__contains__)

    def _users(self, store: str) -> Path:
        moved = _STORES[store].items()
        places = (
            Path(self.host.env[name], path) for name, path in moved if self.host.env.get(name)
        )
        return next(places, self.host.home / store)
