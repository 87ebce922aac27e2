"""The store's git objects, without a process for each: a run reads and writes hundreds."""

import hashlib
import os
import re
import threading
import uuid
import zlib
from collections.abc import Mapping
from functools import lru_cache
from subprocess import Popen
from typing import IO, NamedTuple, cast

from squad_fleet.git.command import Git, GitFailed

FILE, EXECUTABLE, LINK, SUBMODULE, FOLDER = "100644", "100755", "120000", "160000", "40000"


class TreeEntry(NamedTuple):
    mode: str
    id: str


class ObjectDatabase:
    def __init__(self, git: Git, object_format: str) -> None:
        self._git, self._object_format = git, object_format
        self.listing = lru_cache(maxsize=20_000)(self._listing)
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

    def write(self, kind: str, content: bytes) -> str:
        """Stores a loose object, and gives its id."""
        data = b"%b %d\0%b" % (kind.encode(), len(content), content)
        id = hashlib.new(self._object_format, data).hexdigest()
        file = self._git.cwd / "objects" / id[:2] / id[2:]
        if not file.exists():
            file.parent.mkdir(exist_ok=True)
            unfinished = file.with_name(f"tmp_obj_{uuid.uuid4().hex}")
            unfinished.write_bytes(zlib.compress(data, 1))
            unfinished.replace(file)
        return id

    def write_tree(self, entries: Mapping[str, TreeEntry]) -> str:
        def order(name: str) -> bytes:
            return os.fsencode(f"{name}/" if entries[name].mode == FOLDER else name)

        records = (
            os.fsencode(f"{entries[name].mode} {name}\0") + bytes.fromhex(entries[name].id)
            for name in sorted(entries, key=order)
        )
        return self.write("tree", b"".join(records))

    def _listing(self, tree: str) -> Mapping[str, TreeEntry]:
        record = re.compile(rb"0*(\d+) ([^\0]+)\0(.{%d})" % (len(tree) // 2), re.DOTALL)
        return {
            os.fsdecode(name): TreeEntry(mode.decode(), id.hex())
            for mode, name, id in record.findall(self.contents(tree))
        }

    def _ask(self, command: str) -> tuple[list[str], bytes]:
        with self._lock:
            try:
                return self._exchange(command)
            except BaseException:
                self.close()  # half an answer must not be taken for the next one
                raise

    def _exchange(self, command: str) -> tuple[list[str], bytes]:
        if not self._process:
            self._process = self._git.start("cat-file", "--batch-command", "--follow-symlinks")
        questions, answers = cast(list[IO[bytes]], [self._process.stdin, self._process.stdout])
        questions.write(os.fsencode(command) + b"\n")
        questions.flush()
        header = os.fsdecode(answers.readline()).split()
        if not header:
            raise GitFailed("git cannot read objects. Check that it is version 2.38 or newer.")
        has_body = header[-1].isdigit() and (len(header) == 2 or command.startswith("contents"))
        return header, answers.read(int(header[-1]) + 1)[:-1] if has_body else b""
