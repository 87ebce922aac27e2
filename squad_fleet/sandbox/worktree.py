"""The files of a work copy: its tree and its submodules.

What tools leave behind is kept out of the tree, even where nobody ignored it.
"""

import os
import re
from collections.abc import Iterable, Set
from dataclasses import dataclass, replace
from pathlib import Path

from squad_fleet.core.files import MEGABYTE
from squad_fleet.git.checkout import Checkout
from squad_fleet.git.command import join_nul
from squad_fleet.git.store import ObjectStore
from squad_fleet.languages.catalog import ALL
from squad_fleet.sandbox import disk
from squad_fleet.sandbox.dependencies import can_mount
from squad_fleet.sandbox.plan import Mount

HANDOFFS = re.compile(r"\.contextkit/squad(?:-done-[^/]*)?(?:/|$)", re.IGNORECASE)
"""The pipeline's handoff files, which never belong in a commit."""
CACHE_TAG = "CACHEDIR.TAG"
_CACHE = re.compile(rf"(?:^|/)(?:\.DS_Store$|{ALL.rewritten})")
_OUTPUT_FILE = re.compile(
    r"(?:^|/)(?:coverage\.(?:xml|json|out|lcov)|lcov\.info|nohup\.out|[^/]+\.swp"
    rf"|{ALL.output_files})$"
)
# Also ordinary names for source folders, so they count only beside a project's manifest.
_LIKELY_OUTPUT_FOLDERS = ["build", "coverage", "dist", *ALL.likely_output_folders]

LARGEST_FILE = 100 * MEGABYTE
"""GitHub refuses a push with anything larger."""


@dataclass(frozen=True)
class TreeSnapshot:
    """The tree of a work copy at one moment."""

    tree: str
    left_out: tuple[str, ...] = ()
    """New files and folders that somebody may miss in it."""


class WorkTree:
    """A folder that a sandbox writes, and the moves of trees between it and the store.

    git runs here with the store as its repository and an index of ours, so the folder's own `.git`
    is never read.
    """

    def __init__(self, store: ObjectStore, folder: Path) -> None:
        self._store = store
        self.path = disk.recreate_folder(folder / "work")
        self.index = folder / "index"
        self._rules = folder / "rules"
        self.files = store.files(store.empty_tree)
        """The tree that was last checked out."""
        git = store.git.with_env(GIT_WORK_TREE=self.path, GIT_INDEX_FILE=self.index)
        self._git = replace(git, cwd=self.path).with_config({"checkout.workers": "0"})

    def reset(self, tree: str) -> None:
        """Check out `tree`, rewriting only what differs and removing everything else."""
        disk.sanitize_folder(self.path, unlock_files=False)
        disk.remove(self.path / ".git")
        self._git.run("clean", "-ffdxq")
        self._git.run("read-tree", "--reset", "-u", tree)
        self.files = self._store.files(tree)
        for path in self.files.submodules():  # git leaves their folders alone
            disk.recreate_folder(disk.make_real_folders(self.path, path))

    def snapshot(self, base: str, provided: Set[str], written: Set[str]) -> TreeSnapshot:
        """Store the folder's files as a tree, without build output and ignored files.

        `provided` paths are no change. `written` files were made on purpose, not by a build.
        """
        disk.sanitize_folder(self.path)
        self._git.run("add", "--update")
        new = self.worth_keeping(base, self.untracked("--exclude-standard"))
        new = [path for path in new if provided.isdisjoint([path, *disk.parent_folders(path)])]
        held_back = self.held_back(new, written)
        if added := [path for path in new if path not in held_back]:
            options = ("--add", "--replace", "-z", "--stdin")
            self._git.run("update-index", *options, stdin=join_nul(added))
        files = self._store.files(self._without_incidental_changes(self._git.text("write-tree")))
        absent = (path for path in written if not files.entry(path))
        link_free = (path for path in absent if disk.is_link_free(self.path, path))
        missing = (path for path in link_free if (self.path / path).is_file())
        return TreeSnapshot(files.tree, tuple(sorted({*held_back.values(), *missing})))

    def untracked(self, *options: str) -> list[str]:
        """List the new paths. Call `sanitize_folder` first if a sandbox has run since."""
        paths = self._git.fields("ls-files", "--others", "-z", *options)
        return [path.removesuffix("/") for path in paths]

    def worth_keeping(self, base: str, paths: list[str]) -> list[str]:
        """Keep those of these new files that are neither build output nor ignored."""
        paths = [path for path in paths if not self._is_output(path)]
        ignored = self._ignored_by(base, paths) if paths else set()
        return [path for path in paths if path not in ignored]

    def held_back(self, new: list[str], written: Set[str]) -> dict[str, str]:
        """Find the new files that stay out but may be wanted, each with the name to report."""
        intended = {folder for path in written for folder in disk.parent_folders(path)}
        held = {}
        for path in new:
            unintended = (folder for folder in disk.parent_folders(path) if folder not in intended)
            if folder := next(filter(self._is_likely_output_folder, unintended), None):
                held[path] = f"{folder}/"
            elif os.lstat(self.path / path).st_size > LARGEST_FILE:
                held[path] = path
        return held

    def _is_output(self, path: str) -> bool:
        """Tell whether a new file is certainly a tool's output."""
        folders = disk.parent_folders(path)
        if is_cache(path) or HANDOFFS.match(path) or any(map(self._is_output_folder, folders)):
            return True
        is_fixture = any(re.search("fixture|testdata|test.data", folder) for folder in folders)
        return bool(_OUTPUT_FILE.search(path)) and not is_fixture

    def _is_output_folder(self, path: str) -> bool:
        folder, markers = self.path / path, [CACHE_TAG, *ALL.output_markers]
        is_marked = folder.name in ALL.output_folders or _holds_any(folder, markers)
        return is_marked and not self.files.has_folder(path)

    def _is_likely_output_folder(self, path: str) -> bool:
        folder = self.path / path
        return (
            folder.name in _LIKELY_OUTPUT_FOLDERS
            and _holds_any(folder.parent, ALL.manifests)
            and not _holds_any(folder, ALL.package_markers)
            and not self.files.has_folder(path)
        )

    def _without_incidental_changes(self, tree: str) -> str:
        incidental = [
            change.path
            for change in self._store.changes(self.files.tree, tree, renames=False)
            if HANDOFFS.match(change.path)
            or (change.status == "modified" and is_cache(change.path))
        ]
        return self._store.restore(tree, self.files.tree, incidental)

    def _ignored_by(self, base: str, paths: list[str]) -> set[str]:
        """Apply the base's ignore rules, whatever has become of them in the folder."""
        disk.recreate_folder(self._rules)
        for path, entry in self._store.files(base).entries.items():
            if f"/{path}".endswith("/.gitignore") and entry.mode.startswith("100"):
                rules = disk.make_real_folders(self._rules, Path(path).parent) / ".gitignore"
                rules.write_bytes(self._store.blob(entry.id))
        git = replace(self._git.with_env(GIT_WORK_TREE=self._rules), cwd=self._rules)
        return git.ignored(paths, "--no-index")


@dataclass(frozen=True)
class Submodules:
    """The committed files of the submodules that the user has checked out."""

    store: ObjectStore
    checkout: Checkout
    folder: Path

    def mounts(self, base: str, work: Path) -> list[Mount]:
        """Show each submodule of `base`, read-only, in the copy `work`."""
        return [
            Mount(self._files(path, commit), self.checkout.root / path)
            for path, commit in self.store.files(base).submodules().items()
            if (self.checkout.root / path / ".git").exists()
            and (work / path).exists()
            and can_mount(work, path)
        ]

    def _files(self, path: str, commit: str) -> Path:
        """Check a submodule out. It stays empty if the user has not fetched that commit."""
        files = self.folder / commit
        if not files.exists():
            inner = replace(self.checkout.git, cwd=self.checkout.root / path)
            objects = inner.text("rev-parse", "--path-format=absolute", "--git-path", "objects")
            self.store.git.with_env(
                GIT_ALTERNATE_OBJECT_DIRECTORIES=objects,
                GIT_INDEX_FILE=files.with_suffix(".index"),
                GIT_WORK_TREE=disk.recreate_folder(files),
            ).attempt("read-tree", "--reset", "-u", commit)
        return files


def is_cache(path: str) -> bool:
    """Tell whether any test run rewrites this file, even if somebody once committed it."""
    return bool(_CACHE.search(path))


def _holds_any(folder: Path, names: Iterable[str]) -> bool:
    return any(os.path.lexists(folder / name) for name in names)
