"""Moves trees between the store and a folder that a sandbox writes.

git runs here with the store as its repository and an index of ours, so the folder's own `.git`
is never read.
"""

import os
import shutil
from collections.abc import Set
from dataclasses import dataclass, replace
from pathlib import Path

from squad_fleet.core.files import MEGABYTE
from squad_fleet.git.checkout import Checkout
from squad_fleet.git.command import join_nul
from squad_fleet.git.store import SQUAD_IDENTITY, VERBATIM_ATTRIBUTES, ObjectStore
from squad_fleet.sandbox.build_output import (
    HANDOFFS,
    is_build_output,
    is_cache,
    likely_output_folder,
    parent_folders,
)
from squad_fleet.sandbox.dependencies import can_mount
from squad_fleet.sandbox.disk import (
    is_link_free,
    make_real_folders,
    recreate_folder,
    remove,
    sanitize_folder,
)
from squad_fleet.sandbox.plan import Mount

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


# SEAM: The throw-away `.git` of a copy, so that `git diff`, `log` and `status` work in the
# SEAM: sandbox.  It gets recent commits in a pack of its own: the user's objects also hold
# SEAM: stashes and other branches, which are not the roles' business.
COMMITS = 100
_CONFIG = f"""\
[core]
repositoryformatversion = 1
checkStat = minimal
[extensions]
objectformat = {{object_format}}
[user]
name = {SQUAD_IDENTITY.name}
email = {SQUAD_IDENTITY.email}
[gc]
auto = 0
"""
_MISSING = "--missing=allow-any"  # as in a partial clone
_UNTRACKED = "__pycache__/\n*.egg-info/\nnode_modules/\n.venv/\n"


class CopyGitDir:
    def __init__(self, store: ObjectStore, folder: Path, object_format: str) -> None:
        self._store, self._object_format = store, object_format
        self.objects = folder
        (folder / "pack").mkdir(parents=True)
        self._parents: dict[str, list[str]] = {}

    def add(self, commit: str) -> None:
        if commit in self._parents:
            return
        parents = self._store.parents(commit)
        if parents and all(parent in self._parents for parent in parents):
            self._pack([commit, *(f"^{parent}" for parent in parents)], "--revs")
            self._parents[commit] = parents
            return
        git, recent = self._store.git, ("rev-list", f"--max-count={COMMITS}", commit)
        self._pack(git.text(*recent, "--objects", "--no-object-names", _MISSING).split())
        for line in git.text(*recent, "--parents").splitlines():
            self._parents[line.split()[0]] = line.split()[1:]

    def write(self, git_dir: Path, commit: str, index: Path) -> None:
        """`index` describes the files beside `git_dir`; it spares git reading them all again."""
        files = {
            "HEAD": "ref: refs/heads/work\n",
            "refs/heads/work": f"{commit}\n",
            "config": _CONFIG.format(object_format=self._object_format),
            "info/attributes": VERBATIM_ATTRIBUTES,
            "info/exclude": _UNTRACKED,
            "objects/info/alternates": f"{self.objects}\n",
        }
        if edge := self._edge():
            files["shallow"] = "".join(f"{commit}\n" for commit in edge)
        recreate_folder(git_dir)
        for name, content in files.items():
            (git_dir / name).parent.mkdir(parents=True, exist_ok=True)
            (git_dir / name).write_bytes(os.fsencode(content))
        shutil.copy2(index, git_dir / "index")
        git = self._store.git.with_env(
            GIT_INDEX_FILE=git_dir / "index", GIT_WORK_TREE=git_dir.parent
        )
        git.run("read-tree", "--reset", commit)

    def _pack(self, lines: list[str], *options: str) -> None:
        quickly = ("--quiet", "--window=0", "--compression=0", _MISSING)
        wanted = "".join(f"{line}\n" for line in lines).encode()
        target = f"{self.objects}/pack/pack"
        self._store.git.run("pack-objects", *quickly, *options, target, stdin=wanted)

    def _edge(self) -> list[str]:
        """The commits whose parents are not in the pack."""
        return [
            commit
            for commit in self._parents
            if not all(parent in self._parents for parent in self._real_parents(commit))
        ]

    def _real_parents(self, commit: str) -> list[str]:
        # At the edge of a shallow clone, rev-list names no parents although there are some.
        return self._parents[commit] or self._store.parents(commit)


# SEAM: Shows the committed files of the submodules that the user has checked out, read-only.
@dataclass(frozen=True)
class Submodules:
    store: ObjectStore
    checkout: Checkout
    folder: Path

    def mounts(self, base: str, work: Path) -> list[Mount]:
        return [
            Mount(self._files(path, commit), self.checkout.root / path)
            for path, commit in self.store.files(base).submodules().items()
            if (self.checkout.root / path / ".git").exists()
            and (work / path).exists()
            and can_mount(work, path, self.folder / commit)
        ]

    def _files(self, path: str, commit: str) -> Path:
        """Empty, as in any clone that lacks it, if the user has not fetched that commit."""
        files = self.folder / commit
        if not files.exists():
            inner = replace(self.checkout.git, cwd=self.checkout.root / path)
            objects = inner.text("rev-parse", "--path-format=absolute", "--git-path", "objects")
            self.store.git.with_env(
                GIT_ALTERNATE_OBJECT_DIRECTORIES=objects,
                GIT_INDEX_FILE=files.with_suffix(".index"),
                GIT_WORK_TREE=recreate_folder(files),
            ).attempt("read-tree", "--reset", "-u", commit)
        return files
