"""Follows where a job checks out the repository, and any other."""

import posixpath
import re
from collections.abc import Mapping
from itertools import accumulate
from pathlib import Path

MAX_PATH = 1000


class JobCheckouts:
    """Translates paths in a runner's workspace to paths in the repository."""

    def __init__(self, root: Path) -> None:
        self._root = str(root)
        self._own: str | None = None
        self._others: set[str] = set()

    def add(self, inputs: Mapping[str, str]) -> None:
        """Note a step of `actions/checkout`. A second copy of the repository counts as another."""
        path = self._absolute(inputs.get("path", ""))
        if inputs.get("repository") or self._own not in {None, path}:
            self._others.add(path)
        else:
            self._own = path
            self._others.discard(path)

    def locate(self, path: str) -> str | None:
        """Make a path relative to the repository's root. None if it lies outside."""
        own, path = self._own or self._root, self._absolute(path)
        if len(path) > MAX_PATH or not f"{path}/".startswith(f"{own}/"):
            return None
        inside = path[len(own) + 1 :]
        on_the_way = accumulate(inside.split("/"), posixpath.join, initial=own)
        return inside if self._others.isdisjoint(on_the_way) else None

    def in_workspace(self, path: str) -> str:
        """Return the absolute path that the runner has for a path of the repository."""
        return posixpath.join(self._own or self._root, path).rstrip("/")

    def moved_to_root(self, text: str) -> str:
        """Rewrite the absolute paths into a checkout that has a `path`."""
        if self._own in {None, self._root}:
            return text
        return re.sub(rf"{re.escape(self._own or '')}(?![\w.-])", lambda _: self._root, text)

    def _absolute(self, path: str) -> str:
        return posixpath.normpath(posixpath.join(self._root, path))
