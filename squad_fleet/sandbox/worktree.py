"""Moves trees between the store and a folder that a sandbox writes.

git runs here with the store as its repository and an index of ours, so the folder's own `.git`
is never read.
"""

import os
from collections.abc import Set
from dataclasses import dataclass, replace
from pathlib import Path

from squad_fleet.core.files import MEGABYTE
from squad_fleet.git.command import join_nul
from squad_fleet.git.store import ObjectStore
from squad_fleet.sandbox.build_output import (
    HANDOFFS,
    is_build_output,
    is_cache,
    likely_output_folder,
    parent_folders,
)
from squad_fleet.sandbox.disk import (
    is_link_free,
    make_real_folders,
    recreate_folder,
    remove,
    sanitize_folder,
)

LARGEST_FILE = 100 * MEGABYTE
"""GitHub refuses a push with anything larger."""


@dataclass(frozen=True)
class TreeSnapshot:
    tree: str
    left_out: tuple[str, ...] = ()
    """New files and folders that somebody may miss in it."""


class WorkTree:
    def __init__(self, store: ObjectStore, folder: Path) -> None:
        self._store = store
        self.path = recreate_folder(folder / "work")
        self.index = folder / "index"
        self._rules = folder / "rules"
        self._start = store.empty_tree
        git = store.git.with_env(GIT_WORK_TREE=self.path, GIT_INDEX_FILE=self.index)
        self._git = replace(git, cwd=self.path).with_config({"checkout.workers": "0"})

    def reset(self, tree: str) -> None:
        """Rewrites only what differs, and removes everything else."""
        sanitize_folder(self.path, unlock_files=False)
        remove(self.path / ".git")
        self._git.run("clean", "-ffdxq")
        self._git.run("read-tree", "--reset", "-u", tree)
        self._empty_submodules(tree)
        self._start = tree

    def snapshot(self, base: str, provided: Set[str], written: Set[str]) -> TreeSnapshot:
        """`provided` paths are no change. `written` files were made on purpose, not by a build."""
        sanitize_folder(self.path)
        self._git.run("add", "--update")
        new = self.worth_keeping(base, self.untracked("--exclude-standard"))
        new = [path for path in new if provided.isdisjoint([path, *parent_folders(path)])]
        held_back = self.held_back(new, written)
        if added := [path for path in new if path not in held_back]:
            self._git.run(
                "update-index", "--add", "--replace", "-z", "--stdin", stdin=join_nul(added)
            )
        files = self._store.files(self._without_churn(self._git.text("write-tree")))
        direct = (path for path in written if is_link_free(self.path, path))
        missing = (
            path for path in direct if (self.path / path).is_file() and not files.entry(path)
        )
        return TreeSnapshot(files.tree, tuple(sorted({*held_back.values(), *missing})))

    def untracked(self, *options: str) -> list[str]:
        """Call `disarm` first if a sandbox has run since."""
        paths = self._git.fields("ls-files", "--others", "-z", *options)
        return [path.removesuffix("/") for path in paths]

    def worth_keeping(self, base: str, paths: list[str]) -> list[str]:
        """Those of these new files that are neither litter nor ignored."""
        tracked = self._store.files(self._start).has_folder
        paths = [path for path in paths if not is_build_output(self.path, path, tracked)]
        ignored = self._ignored_by(base, paths) if paths else set()
        return [path for path in paths if path not in ignored]

    def held_back(self, new: list[str], written: Set[str]) -> dict[str, str]:
        """The new files that stay out though they may be wanted, each with the name to report."""
        tracked = self._store.files(self._start).has_folder
        meant = {folder for path in written for folder in parent_folders(path)}
        held = {}
        for path in new:
            if folder := likely_output_folder(
                self.path, path, lambda at: at in meant or tracked(at)
            ):
                held[path] = f"{folder}/"
            elif os.lstat(self.path / path).st_size > LARGEST_FILE:
                held[path] = path
        return held

    def _without_churn(self, tree: str) -> str:
        churn = [
            change.path
            for change in self._store.changes(self._start, tree, renames=False)
            if HANDOFFS.match(change.path)
            or (change.status == "modified" and is_cache(change.path))
        ]
        return self._store.restore(tree, self._start, churn)

    def _ignored_by(self, base: str, paths: list[str]) -> set[str]:
        """By the rules as the base has them, whatever has become of them in the folder."""
        recreate_folder(self._rules)
        for path, entry in self._store.files(base).entries.items():
            if f"/{path}".endswith("/.gitignore") and entry.mode.startswith("100"):
                rules = make_real_folders(self._rules, Path(path).parent) / ".gitignore"
                rules.write_bytes(self._store.blob(entry.id))
        git = replace(self._git.with_env(GIT_WORK_TREE=self._rules), cwd=self._rules)
        return git.ignored(paths, "--no-index")

    def _empty_submodules(self, tree: str) -> None:
        """git leaves whatever lies in a submodule's folder alone."""
        for path in self._store.files(tree).submodules():
            recreate_folder(make_real_folders(self.path, path))
