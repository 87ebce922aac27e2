"""What unattended work has produced so far, and the refs that keep it until it is published."""

from collections.abc import Callable, Collection
from dataclasses import dataclass
from typing import Literal

from pydantic import AwareDatetime, BaseModel, ConfigDict

from squad_fleet.core.errors import SquadError
from squad_fleet.core.files import MEGABYTE, Files, read_text
from squad_fleet.core.host import Host
from squad_fleet.core.log import suppressed
from squad_fleet.core.models import validate_stored
from squad_fleet.core.parsers import parse_json
from squad_fleet.core.secrets import Secrets
from squad_fleet.core.text import head_and_tail
from squad_fleet.git.protected import split_protected
from squad_fleet.git.refs import Refs
from squad_fleet.git.state import StateRef
from squad_fleet.git.store import Edits, ObjectStore

_RECORD, _PATCH = "proposal.json", "proposal.patch"
_MAX_BYTES = 200 * MEGABYTE
_MAX_PROTECTED_PATCH = 20_000


class WorkNote(BaseModel):
    """What one agent or command had to say."""

    by: str
    text: str
    succeeded: bool = True


class PendingChange(BaseModel):
    """The state of unattended work: the tree that may be published, and how it came about."""

    model_config = ConfigDict(defer_build=True)

    version: Literal[1] = 1
    started_at: AwareDatetime
    """The commit's date, so that every run makes the same commit."""
    base: str
    tree: str
    notes: tuple[WorkNote, ...] = ()
    left_out: tuple[str, ...] = ()
    """Paths that were changed without permission."""
    protected_patch: str = ""
    dollars: float = 0.0
    complete: bool = False
    """Only publishing is left, which needs no lease."""

    @property
    def succeeded(self) -> bool:
        """Whether every agent or command so far has succeeded."""
        return all(note.succeeded for note in self.notes)

    def take_changes(
        self, store: ObjectStore, tree: str, may_write: Callable[[str], bool], secrets: Secrets
    ) -> None:
        """Take from `tree` the changes that are allowed, and list the others as left out.

        If they add a secret, none is taken and SecretFound is raised.
        """
        split = split_protected(store, self.tree, tree)
        changed = (change.path for change in store.changes(self.tree, split.tree, renames=False))
        forbidden = [path for path in changed if not may_write(path)]
        allowed = store.restore(split.tree, self.tree, forbidden)
        store.refuse_secrets(self.tree, allowed)
        self.tree = allowed
        self.left_out = tuple(sorted({*self.left_out, *forbidden, *split.paths}))
        patch = self.protected_patch + secrets.redact(split.patch)
        self.protected_patch = head_and_tail(patch, _MAX_PROTECTED_PATCH)

    def end_step(self, note: WorkNote, *, is_last: bool, dollars: float = 0.0) -> None:
        """Record that an agent or a command has finished, and what it cost."""
        self.notes += (note,)
        self.dollars += dollars
        self.complete = is_last


@dataclass(frozen=True)
class CheckpointStore:
    """Keeps each pending change in a git ref of its own, so that any machine can take it up."""

    host: Host
    store: ObjectStore
    refs: Refs
    prefix: str
    head: str
    """The default branch's commit, on which new work starts."""
    fetch_history: Callable[[], object]

    def ref(self, key: str) -> StateRef:
        """Return the ref that holds the checkpoint and the lease of one piece of work."""
        return StateRef(self.store, self.refs, self.prefix + key, self.host.clock)

    def load(self, files: Files) -> PendingChange:
        """Read the change that a ref's files hold, or begin an empty one."""
        if (text := read_text(files, _RECORD, _MAX_BYTES)) is None:
            return PendingChange(
                started_at=self.host.clock.now(), base=self.head, tree=self.store.tree(self.head)
            )
        work = validate_stored(PendingChange, parse_json(text, _RECORD), _RECORD)
        if not self.store.has(work.base):
            self.fetch_history()
        if not self.store.has(work.base):  # history was rewritten
            work.base = self.head
        work.tree = self.store.apply(work.base, files.read(_PATCH, _MAX_BYTES) or b"")
        return work

    def dump(self, work: PendingChange) -> Edits:
        """Return the files from which `load` rebuilds the change."""
        return {
            _RECORD: work.model_dump_json(indent=1),
            _PATCH: self.store.patch(work.base, work.tree),
        }

    def delete_ended(self, ended: Callable[[], Collection[str]]) -> None:
        """Delete the refs of ended work, those that a killed run left behind included."""
        with suppressed(SquadError, because="the next run deletes the checkpoints"):
            keys = {name.removeprefix(self.prefix) for name in self.refs.list(self.prefix)}
            for key in sorted(keys and keys.intersection(ended())):
                self.ref(key).delete()
