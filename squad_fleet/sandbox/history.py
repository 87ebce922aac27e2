"""The throw-away `.git` of a copy, so that `git diff`, `log` and `status` work in the sandbox.

It gets recent commits in a pack of its own: the user's objects also hold stashes and other
branches, which are not the roles' business.
"""

import os
import shutil
from pathlib import Path

from squad_fleet.git.store import SQUAD_IDENTITY, VERBATIM_ATTRIBUTES, ObjectStore
from squad_fleet.sandbox.disk import recreate_folder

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
