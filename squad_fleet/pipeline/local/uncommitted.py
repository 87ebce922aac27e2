"""Reads the user's uncommitted changes. Their files, index and objects stay as they are."""

import hashlib
import os
import re
from collections.abc import Iterable
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryDirectory

from squad_fleet.git.checkout import Checkout
from squad_fleet.git.command import join_nul
from squad_fleet.git.store import ObjectStore
from squad_fleet.sandbox.build_output import HANDOFFS, is_cache


class UncommittedChanges:
    def __init__(self, checkout: Checkout, store: ObjectStore) -> None:
        self._checkout, self._store = checkout, store
        self.head = checkout.require_head()

    @cached_property
    def stamps(self) -> dict[str, str]:
        """For each changed or new file, a value that changes when the file does."""
        options = ("--porcelain", "-z", "--no-renames", "-uall", "--ignore-submodules")
        paths = (line[3:] for line in self._checkout.git.fields("status", *options))
        return {
            path: _stamp(self._checkout.root / path)
            for path in paths
            if not (HANDOFFS.match(path) or is_cache(path) or path.endswith("/"))
        }

    def named_in(self, text: str, also: Iterable[str]) -> list[str]:
        """Those of these files, and of `also`, that the text names by path or by folder."""
        text = text.replace(f"{self._checkout.root}/", "")

        def is_named(path: str) -> bool:
            folders = (f"{folder}/" for folder in Path(path).parents[:-1])
            names = "|".join(map(re.escape, [path, *folders]))
            return bool(re.search(rf"(?<![\w./-])(?:\./)?(?:{names})(?![\w/-]|\.\w)", text))

        return sorted(filter(is_named, {*self.stamps, *also}))

    def laid_over(self, rev: str, paths: Iterable[str]) -> str:
        """The tree of `rev`, with these files as `git add` would take them."""
        if not (wanted := join_nul(paths)):
            return self._store.tree(rev)
        with TemporaryDirectory(dir=self._store.git.cwd) as folder:
            git = self._checkout.git.with_config({"core.splitIndex": "false"}).with_env(
                GIT_INDEX_FILE=Path(folder, "index"),
                GIT_OBJECT_DIRECTORY=self._store.git.cwd / "objects",
            )
            git.run("read-tree", self._store.tree(rev))
            git.run("update-index", "--add", "--remove", "--replace", "-z", "--stdin", stdin=wanted)
            return git.text("write-tree")


def _stamp(file: Path) -> str:
    status = file.lstat() if os.path.lexists(file) else None
    facts = ascii([file, status and (status.st_mtime_ns, status.st_size)])
    return hashlib.sha256(facts.encode()).hexdigest()[:16]
