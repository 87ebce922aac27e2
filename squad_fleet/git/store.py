"""What differs between two trees, as git reports it."""

import codecs
import os
import re
import shutil
import tempfile
import threading
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property, lru_cache, partial
from pathlib import Path
from typing import Literal

from squad_fleet.core.errors import SquadError, Unfinished
from squad_fleet.core.host import Host
from squad_fleet.core.secrets import SecretFound
from squad_fleet.git.checkout import Checkout, Identity
from squad_fleet.git.command import Git, checked_output, error_text, pick_variables, split_nul
from squad_fleet.git.objects import EXECUTABLE, FILE, ObjectDatabase, TreeEntry, TreeFiles

ChangeStatus = Literal["added", "modified", "deleted", "renamed"]
_STATUS: dict[str, ChangeStatus] = {"A": "added", "D": "deleted", "R": "renamed"}


@dataclass(frozen=True)
class FileChange:
    status: ChangeStatus
    path: str
    old_path: str
    """The same as `path`, unless the file was renamed."""
    old: TreeEntry | None
    new: TreeEntry | None

    @property
    def mode_changed(self) -> bool:
        return self.old is not None and self.new is not None and self.old.mode != self.new.mode


def parse_changes(fields: list[str]) -> list[FileChange]:
    """From `git diff-tree -z --raw`."""
    changes, rest = [], iter(fields)
    for record in rest:
        old_mode, new_mode, old_id, new_id, letter = record[1:].split()
        old_path = next(rest)
        path = next(rest) if letter[0] == "R" else old_path
        old, new = _entry(old_mode, old_id), _entry(new_mode, new_id)
        changes.append(FileChange(_STATUS.get(letter[0], "modified"), path, old_path, old, new))
    return changes


def added_names(diff: bytes) -> str:
    """The lines of a diff that name a new file."""
    lines = re.findall(rb"^diff --git .*(?=\nnew file mode )|^rename to .*", diff, re.MULTILINE)
    return b"\n".join(lines).decode(errors="replace")


def added_text(diff: bytes) -> Iterator[tuple[str, str]]:
    """Each path with the lines added to it, from a diff without context or prefixes."""
    for section in (b"\n" + diff).split(b"\ndiff --git ")[1:]:
        header, _, hunks = section.partition(b"\n@@")
        name = header.partition(b"\n+++ ")[2].removesuffix(b"\t")
        if name.startswith(b'"'):
            name = codecs.decode(name[1:-1], "unicode_escape").encode("latin-1")
        if lines := [line[1:] for line in hunks.split(b"\n") if line.startswith(b"+")]:
            yield os.fsdecode(name), b"\n".join(lines).decode(errors="replace")


def _entry(mode: str, id: str) -> TreeEntry | None:
    return TreeEntry(mode, id) if int(mode) else None


# SEAM: Our private git repository. It borrows the checkout's objects, and no sandbox sees it.
SQUAD_IDENTITY = Identity("squad-fleet", "squad-fleet@noreply.invalid")
# Outranks every .gitattributes: bytes are never converted, and no change is hidden from a diff.
VERBATIM_ATTRIBUTES = "* -text -filter -ident !eol !working-tree-encoding !diff !merge\n"
Edits = Mapping[str, str | bytes | None]


class UnknownRevision(SquadError):
    """The store holds no such commit or tree."""


class PatchFailed(SquadError):
    """A patch does not fit the tree."""


class MergeConflict(Unfinished):
    def __init__(self, paths: list[str]) -> None:
        super().__init__(f"Both sides changed {', '.join(paths)}. Resolve the conflict by hand.")
        self.paths = paths


class ObjectStore:
    """A `rev` is the id of a commit or of a tree. Methods that make a tree return its id."""

    def __init__(self, folder: Path, checkout: Checkout, host: Host) -> None:
        self._folder = folder
        self._secrets = host.secrets
        clean = {"GIT_CONFIG_NOSYSTEM": "1", "GIT_CONFIG_GLOBAL": os.devnull}
        env = pick_variables(host.env, ["PATH"]) | clean | {"GIT_DIR": str(folder)}
        self.git = Git(folder, env, {"core.fsync": "none"})  # it does not outlive the run
        (folder / "info").mkdir(parents=True)
        self.git.run("init", "--bare", "--template=", f"--object-format={checkout.object_format}")
        (folder / "info/attributes").write_text(VERBATIM_ATTRIBUTES)
        (folder / "objects/info/alternates").write_bytes(bytes(checkout.git_dir / "objects"))
        if checkout.shallow:
            shutil.copy(checkout.git_dir / "shallow", folder)
        self.fetching = threading.Lock()
        self._objects = ObjectDatabase(self.git, checkout.object_format)
        self._files = lru_cache(maxsize=8)(partial(TreeFiles, self._objects))
        self._diff_tree = lru_cache(maxsize=32)(partial(self.git.run, "diff-tree", "-r"))

    def close(self) -> None:
        self._objects.close()

    @cached_property
    def empty_tree(self) -> str:
        return self._objects.write_tree({})

    def has(self, rev: str) -> bool:
        return self._objects.find(f"{rev}^{{tree}}") is not None

    def tree(self, rev: str) -> str:
        return self._peel(rev, "tree")

    def commit_id(self, rev: str) -> str:
        return self._peel(rev, "commit")

    def is_commit(self, rev: str) -> bool:
        return self._objects.find(f"{rev}^{{commit}}") is not None

    def files(self, rev: str) -> TreeFiles:
        return self._files(self.tree(rev))

    def blob(self, id: str) -> bytes:
        return self._objects.contents(self._peel(id, "blob"))

    def changes(self, old: str, new: str, renames: bool = True) -> list[FileChange]:
        options = ("-z", "--raw", "-M" if renames else "--no-renames")
        return parse_changes(split_nul(self._compare(old, new, *options)))

    def diff(self, old: str, new: str) -> str:
        """For people and models to read."""
        return self._compare(old, new, "--patch", "-M").decode(errors="replace")

    def patch(self, old: str, new: str) -> bytes:
        """For `apply`, or `git apply`."""
        return self._compare(old, new, "--binary", "--full-index", "-M")

    def refuse_secrets(self, old: str, new: str, but: tuple[str, ...] = ()) -> None:
        """Checks new paths and added lines, except in files whose names end as in `but`."""
        diff = self._compare(old, new, "--unified=0", "--text", "--no-prefix", "-M")
        self._secrets.refuse(added_names(diff), "The name of a new file")
        for path, text in added_text(diff):
            if not path.endswith(but) and (kind := self._secrets.find(text)):
                raise SecretFound(f"The change adds {kind} to {path}, so it was not sent.")

    def apply(self, rev: str, patch: bytes) -> str:
        if not patch:
            return self.tree(rev)
        with tempfile.TemporaryDirectory(dir=self._folder) as folder:
            git = self.git.with_env(GIT_INDEX_FILE=Path(folder, "index"))
            git.run("read-tree", self.tree(rev))
            answer = git.attempt("apply", "--cached", "--whitespace=nowarn", stdin=patch)
            if answer.returncode:
                raise PatchFailed(f"The saved change no longer applies: {error_text(answer)}")
            return git.text("write-tree")

    def with_files(self, rev: str, edits: Edits) -> str:
        """None deletes a file. An executable file stays executable."""
        files = self.files(rev)
        entries: dict[str, TreeEntry | None] = dict.fromkeys(edits)
        for path, content in edits.items():
            if content is not None:
                old = files.entry(path)
                mode = EXECUTABLE if old and old.mode == EXECUTABLE else FILE
                data = content.encode() if isinstance(content, str) else content
                entries[path] = TreeEntry(mode, self._objects.write("blob", data))
        return files.edited(entries)

    def restore(self, rev: str, source: str, paths: Iterable[str]) -> str:
        """`rev` with these files as they are in `source`: absent, if they are absent there."""
        wanted = self.files(source)
        return self.files(rev).edited({path: wanted.entry(path) for path in paths})

    def commit(
        self,
        rev: str,
        parents: Sequence[str],
        message: str,
        when: datetime,
        by: Identity = SQUAD_IDENTITY,
    ) -> str:
        """The same arguments give the same id."""
        person = {"NAME": by.name, "EMAIL": by.email, "DATE": f"@{int(when.timestamp())} +0000"}
        env = {f"GIT_{who}_{key}": person[key] for who in ("AUTHOR", "COMMITTER") for key in person}
        options = [part for parent in parents for part in ("-p", self.commit_id(parent))]
        text = (message.replace("\0", "").strip() + "\n").encode(errors="replace")
        return self.git.with_env(**env).text("commit-tree", self.tree(rev), *options, stdin=text)

    def message(self, commit: str) -> str:
        body = self._objects.contents(self.commit_id(commit)).partition(b"\n\n")[2]
        return body.decode(errors="replace").strip()

    def parents(self, commit: str) -> list[str]:
        header = self._objects.contents(self.commit_id(commit)).partition(b"\n\n")[0]
        return [line[7:].decode() for line in header.split(b"\n") if line.startswith(b"parent ")]

    def merge_base(self, one: str, other: str) -> str | None:
        return self.git.optional("merge-base", *self._commits(one, other))

    def is_ancestor(self, older: str, newer: str) -> bool:
        commits = self._commits(older, newer)
        return self.git.optional("merge-base", "--is-ancestor", *commits) is not None

    def merge(self, ours: str, theirs: str) -> str:
        """The tree that holds both commits' changes."""
        options = ("--write-tree", "--name-only", "--no-messages", "-z")
        answer = self.git.attempt("merge-tree", *options, *self._commits(ours, theirs))
        if answer.returncode == 1 and answer.stdout:
            raise MergeConflict(split_nul(answer.stdout)[1:])
        return split_nul(checked_output(answer))[0]

    def _peel(self, rev: str, kind: str) -> str:
        if found := self._objects.find(f"{rev}^{{{kind}}}"):
            return found[0]
        raise UnknownRevision(f"The {kind} {rev} is not in this clone. Fetch it first.")

    def _commits(self, *revs: str) -> list[str]:
        return [self.commit_id(rev) for rev in revs]

    def _compare(self, old: str, new: str, *options: str) -> bytes:
        trees = self.tree(old), self.tree(new)
        return b"" if trees[0] == trees[1] else self._diff_tree(*options, *trees)
