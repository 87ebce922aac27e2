"""One install: it works on real folders, since installers delete, remake and rename them."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from squad_fleet.languages.catalog import ALL
from squad_fleet.sandbox import disk
from squad_fleet.sandbox.dependencies import (
    Dependencies,
    SetupOrigin,
    can_mount,
    holds_environments,
    in_generated_folder,
    is_folder,
)
from squad_fleet.sandbox.git_dir import trust_index
from squad_fleet.sandbox.inputs import ReadWatcher
from squad_fleet.sandbox.overlays import remove_credentials
from squad_fleet.sandbox.worktree import CACHE_TAG, WorkTree, is_cache


@dataclass(frozen=True)
class Install:
    """The making of new dependencies in a work tree, from a duplicate of those `before`."""

    before: Dependencies
    tree: WorkTree
    base: str
    configured: Sequence[str]
    """The `dependency_folders` of the config."""
    place: Path
    """An empty folder for the result."""

    def begin(self) -> ReadWatcher:
        """Fill the work tree and the home directory, and start to note which files are read."""
        before, work = self.before, self.tree.path
        if before.home:
            disk.duplicate(before.home, self.place / "home")
        (self.place / "home").mkdir(exist_ok=True)
        before.add_generated(work)
        for path, source in before.folders.items():
            if can_mount(work, path):
                disk.duplicate(source, work / path)
                if not before.is_from_setup(source):
                    remove_credentials(source, work / path)
        trust_index(work / ".git")
        return ReadWatcher(work, self.tree.files)

    def finish(self, watcher: ReadWatcher) -> Dependencies:
        """Take what was installed out of the work tree."""
        origin, work = self._origin(watcher), self.tree.path
        # A folder that has no place in this tree may have one in a role's.
        folders = {
            path: source
            for path, source in self.before.folders.items()
            if not (work / path).parent.is_dir()
        }
        disk.sanitize_folder(work)
        for path in self.tree.untracked("--directory"):
            if not disk.is_link_free(work, path):
                continue
            if is_folder(work, path, self.configured) or holds_environments(work / path):
                folders[path] = self._keep("folders", path)
            elif _is_made_again(work / path):
                disk.remove(work / path)
        generated = {path: self._keep("generated", path) for path in self._generated()}
        return Dependencies(folders, generated, self.place, origin)

    def _origin(self, watcher: ReadWatcher) -> SetupOrigin | None:
        before, tree = self.before, self.tree.files.tree
        if not (before.place or before.paths()):
            return SetupOrigin(tree, watcher.read())
        if before.origin and before.origin.tree == tree:
            return SetupOrigin(tree, before.origin.read | watcher.read())
        return None

    def _generated(self) -> list[str]:
        """List the new files that later copies need. Those that could be committed are dropped."""
        left, earlier = self.tree.untracked(), self.before.generated.keys()
        source = self.tree.worth_keeping(self.base, left)
        published = set(source) - set(self.tree.held_back(source, set()))
        return [
            path
            for path in left
            if not earlier.isdisjoint([path, *disk.parent_folders(path)])
            or (path not in published and (not is_cache(path) or in_generated_folder(path)))
        ]

    def _keep(self, kind: str, path: str) -> Path:
        folder = disk.make_real_folders(self.place, Path(kind, path).parent)
        return (self.tree.path / path).rename(folder / Path(path).name)


def _is_made_again(folder: Path) -> bool:
    """Tell whether a folder is a cache, or output that a build might take for up to date."""
    manifests = (glob for glob, name in ALL.build_folders.items() if name == folder.name)
    is_output = any(any(folder.parent.glob(glob)) for glob in manifests)
    return is_output or disk.is_readable(folder / CACHE_TAG)
