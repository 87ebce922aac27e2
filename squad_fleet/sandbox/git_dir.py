"""The throw-away `.git` of a work copy."""

import os
import shutil
import time
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from squad_fleet.git.checkout import Checkout
from squad_fleet.git.history import RECENT_COMMITS
from squad_fleet.git.store import OVERRULED_ATTRIBUTES, SQUAD_IDENTITY, ObjectStore
from squad_fleet.languages.catalog import ALL
from squad_fleet.sandbox import disk

_COMMITS_TO_A_TAG = 1000
_CONFIG = f"""\
[core]
repositoryformatversion = 1
checkStat = minimal
trustctime = false
safecrlf = false
[extensions]
objectformat = {{object_format}}
[user]
name = {SQUAD_IDENTITY.name}
email = {SQUAD_IDENTITY.email}
[gc]
auto = 0
"""
_ALLOW_MISSING = "--missing=allow-any"  # as in a partial clone


class _Tag(NamedTuple):
    ref: str
    id: str
    commit: str


class CopyGitDir:
    """The throw-away `.git` of copies, so that `git diff`, `log` and `describe` work in them.

    It gets recent commits in a pack of its own: the user's objects also hold stashes and other
    branches, which are not the roles' business.
    """

    def __init__(self, store: ObjectStore, folder: Path, checkout: Checkout) -> None:
        self._store, self._checkout = store, checkout
        self.objects = folder
        (folder / "pack").mkdir(parents=True)
        self._parents: dict[str, list[str]] = {}

    def add(self, commit: str) -> None:
        """Pack a commit and its recent history, unless that is done already."""
        if commit in self._parents:
            return
        parents = self._store.parents(commit)
        if parents and all(parent in self._parents for parent in parents):
            tags = [tag.id for tag in self._tags if tag.commit == commit]
            self._pack([commit, *tags, *(f"^{parent}" for parent in parents)], "--revs")
            self._parents[commit] = parents
            return
        history = self._history(commit)
        listing = ("rev-list", "--no-walk", "--objects", "--no-object-names", _ALLOW_MISSING)
        commits = "".join(f"{one}\n" for one in history).encode()
        objects = self._store.git.text(*listing, "--stdin", stdin=commits).split()
        self._pack([*objects, *(tag.id for tag in self._tags if tag.commit in history)])
        self._parents |= history

    def write(self, git_dir: Path, commit: str, index: Path) -> None:
        """Create `git_dir` with `commit` checked out.

        `index` describes the files beside `git_dir`, which spares git reading them all again.
        """
        tags = (tag for tag in self._tags if tag.commit in self._parents)
        files = {
            "packed-refs": "".join(f"{tag.id} {tag.ref}\n" for tag in tags),
            "HEAD": "ref: refs/heads/work\n",
            "refs/heads/work": f"{commit}\n",
            "config": _CONFIG.format(object_format=self._checkout.object_format),
            "info/attributes": OVERRULED_ATTRIBUTES,
            "info/exclude": "".join(f"{line}\n" for line in ALL.git_excludes),
            "objects/info/alternates": f"{self.objects}\n",
        }
        if shallow := list(filter(self._lacks_parents, self._parents)):
            files["shallow"] = "".join(f"{commit}\n" for commit in shallow)
        disk.recreate_folder(git_dir)
        for name, content in files.items():
            (git_dir / name).parent.mkdir(parents=True, exist_ok=True)
            (git_dir / name).write_bytes(os.fsencode(content))
        shutil.copy2(index, git_dir / "index")
        git = self._store.git.with_env(
            GIT_INDEX_FILE=git_dir / "index", GIT_WORK_TREE=git_dir.parent
        )
        git.run("read-tree", "--reset", commit)

    @cached_property
    def _tags(self) -> list[_Tag]:
        target = "%(if)%(object)%(then)%(object)%(else)%(objectname)%(end)"
        listing = self._checkout.git.attempt(  # a damaged tag must not stop a run
            "for-each-ref", f"--format=%(refname) %(objectname) {target}", "refs/tags"
        )
        return [_Tag(*map(os.fsdecode, line.split())) for line in listing.stdout.splitlines()]

    def _history(self, commit: str) -> dict[str, list[str]]:
        """Map recent commits to their parents, back to the last version's tag if that is near."""
        tagged = {tag.commit for tag in self._tags if any(map(str.isdigit, tag.ref))}
        most = _COMMITS_TO_A_TAG if tagged else RECENT_COMMITS
        listing = self._store.git.text("rev-list", f"--max-count={most}", "--parents", commit)
        rows = [line.split() for line in listing.splitlines()]
        to_tag = next((count for count, row in enumerate(rows, 1) if row[0] in tagged), 0)
        return {row[0]: row[1:] for row in rows[: max(to_tag, RECENT_COMMITS)]}

    def _pack(self, lines: list[str], *options: str) -> None:
        quickly = ("--quiet", "--window=0", "--compression=0", _ALLOW_MISSING)
        wanted = "".join(f"{line}\n" for line in lines).encode()
        target = f"{self.objects}/pack/pack"
        self._store.git.run("pack-objects", *quickly, *options, target, stdin=wanted)

    def _lacks_parents(self, commit: str) -> bool:
        # At the edge of a shallow clone, rev-list names no parents although there are some.
        parents = self._parents[commit] or self._store.parents(commit)
        return not all(parent in self._parents for parent in parents)


def trust_index(git_dir: Path) -> None:
    """Keep git from reading every file, as it does those that are no older than its index."""
    soon = time.time() + 2
    os.utime(git_dir / "index", (soon, soon))
