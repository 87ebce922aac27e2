"""Moves trees between the store and a folder that a sandbox writes.

git runs here with the store as its repository and an index of ours, so the folder's own `.git`
is never read.
"""

from dataclasses import replace
from functools import cache
from pathlib import Path

from squad_fleet.workspace.disk import disarm, make_way, remove, renew
from squad_fleet.workspace.git import joined
from squad_fleet.workspace.litter import HANDOFFS, is_cache, is_litter
from squad_fleet.workspace.store import Store


class WorkTree:
    def __init__(self, store: Store, folder: Path) -> None:
        self._store = store
        self.path = renew(folder / "work")
        self.index = folder / "index"
        self._rules = folder / "rules"
        git = store.git.with_env(GIT_WORK_TREE=self.path, GIT_INDEX_FILE=self.index)
        self._git = replace(git, cwd=self.path).with_config({"checkout.workers": "0"})

    def reset(self, tree: str) -> None:
        """Rewrites only what differs, and removes everything else."""
        disarm(self.path)
        remove(self.path / ".git")
        self._git.run("clean", "-ffdxq")
        self._git.run("read-tree", "--reset", "-u", tree)
        self._empty_submodules(tree)

    def snapshot(self, base: str, leave_out: set[str]) -> str:
        disarm(self.path)
        self._git.run("add", "--update")
        new = self.worth_keeping(base, self.untracked("--exclude-standard"))
        new = [path for path in new if leave_out.isdisjoint([path, *map(str, Path(path).parents)])]
        if new:
            self._git.run("update-index", "--add", "--replace", "-z", "--stdin", stdin=joined(new))
        tree = self._git.text("write-tree")
        churn = [
            change.path
            for change in self._store.changes(base, tree, renames=False)
            if HANDOFFS.match(change.path)
            or (change.status == "modified" and is_cache(change.path))
        ]
        return self._store.restore(tree, base, churn)

    def untracked(self, *options: str) -> list[str]:
        """Call `disarm` first if a sandbox has run since."""
        paths = self._git.fields("ls-files", "--others", "-z", *options)
        return [path.removesuffix("/") for path in paths]

    def worth_keeping(self, base: str, paths: list[str]) -> list[str]:
        @cache
        def tracked(folder: str) -> bool:
            return self._store.files(base).has_folder(folder)

        paths = [path for path in paths if not is_litter(self.path, path, tracked)]
        ignored = self._ignored_by(base, paths) if paths else set()
        return [path for path in paths if path not in ignored]

    def _ignored_by(self, base: str, paths: list[str]) -> set[str]:
        """By the rules as the base has them, whatever has become of them in the folder."""
        renew(self._rules)
        for path, entry in self._store.files(base).walk():
            if f"/{path}".endswith("/.gitignore") and entry.mode.startswith("100"):
                rules = make_way(self._rules, Path(path).parent) / ".gitignore"
                rules.write_bytes(self._store.blob(entry.id))
        git = replace(self._git.with_env(GIT_WORK_TREE=self._rules), cwd=self._rules)
        return git.ignored(paths, "--no-index")

    def _empty_submodules(self, tree: str) -> None:
        """git leaves whatever lies in a submodule's folder alone."""
        for path in self._store.files(tree).submodules():
            renew(make_way(self.path, path))
