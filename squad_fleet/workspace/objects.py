"""Reads git objects through one long-lived process."""

import os
import threading
from dataclasses import dataclass
from functools import cached_property
from posixpath import normpath
from subprocess import Popen
from typing import IO, cast

from squad_fleet.core.errors import BadInput
from squad_fleet.core.files import MAX_FILE_BYTES, check_size
from squad_fleet.workspace.git import Git, GitFailed

LINK, SUBMODULE = "120000", "160000"


@dataclass(frozen=True)
class Entry:
    mode: str
    id: str


class Objects:
    def __init__(self, git: Git) -> None:
        self.git = git
        self._process: Popen[bytes] | None = None
        self._lock = threading.Lock()

    def close(self) -> None:
        if self._process:
            with self._process:
                self._process.kill()
            self._process = None

    def find(self, name: str) -> tuple[str, str, int] | None:
        """Id, kind and size. The kind is `symlink` for a link that leaves its tree."""
        if "\n" in name or "\0" in name:
            return None
        match self._ask(f"info {name}")[0]:
            case [*_, "missing" | "ambiguous"]:
                return None
            case [id, kind, size]:
                return id, kind, int(size)
            case ["symlink", _]:
                return "", "symlink", 0
        return None

    def contents(self, id: str) -> bytes:
        header, body = self._ask(f"contents {id}")
        if header[-1] == "missing":
            raise GitFailed(f"The object {id} is missing. Use a clone without --filter.")
        return body

    def _ask(self, command: str) -> tuple[list[str], bytes]:
        with self._lock:
            try:
                return self._exchange(command)
            except BaseException:
                self.close()  # half an answer must not be taken for the next one
                raise

    def _exchange(self, command: str) -> tuple[list[str], bytes]:
        if not self._process:
            self._process = self.git.start("cat-file", "--batch-command", "--follow-symlinks")
        questions, answers = cast(list[IO[bytes]], [self._process.stdin, self._process.stdout])
        questions.write(os.fsencode(command) + b"\n")
        questions.flush()
        header = os.fsdecode(answers.readline()).split()
        if not header:
            raise GitFailed("git cannot read objects. Check that it is version 2.38 or newer.")
        has_body = header[-1].isdigit() and (len(header) == 2 or command.startswith("contents"))
        return header, answers.read(int(header[-1]) + 1)[:-1] if has_body else b""


@dataclass(frozen=True)
class TreeFiles:
    """The `Files` of one git tree."""

    objects: Objects
    tree: str

    def read(self, path: str, limit: int = MAX_FILE_BYTES) -> bytes | None:
        path = normpath(path)
        outside = path.split("/")[0] in {"", ".", ".."}
        match None if outside else self.objects.find(f"{self.tree}:{path}"):
            case (id, "blob", size):
                check_size(size, limit, path)
                return self.objects.contents(id)
            case (_, "symlink", _):
                raise BadInput(f"{path} links to a file outside the repository. Replace the link.")
        return None

    def paths(self, folder: str = "") -> list[str]:
        prefix = f"{normpath(folder)}/".removeprefix("./")
        below = (path for path in self.entries if path.startswith(prefix))
        return sorted(path for path in below if self.entries[path].mode != SUBMODULE)

    def has_folder(self, path: str) -> bool:
        found = self.objects.find(f"{self.tree}:{path}")
        return found is not None and found[1] == "tree"

    def submodules(self) -> dict[str, str]:
        """The commit of each, by path."""
        if not self.objects.find(f"{self.tree}:.gitmodules"):  # spares listing a large tree
            return {}
        return {path: entry.id for path, entry in self.entries.items() if entry.mode == SUBMODULE}

    @cached_property
    def entries(self) -> dict[str, Entry]:
        """Files, links and submodules, by path."""
        lines = self.objects.git.fields("ls-tree", "-r", "-z", self.tree)
        rows = (line.split("\t", 1) for line in lines)
        return {path: Entry(about[:6], about.rpartition(" ")[2]) for about, path in rows}
