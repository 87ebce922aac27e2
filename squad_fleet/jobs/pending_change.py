"""What unattended work has produced so far, and how much of it may be published."""

from collections.abc import Callable, Collection
from contextlib import suppress
from dataclasses import dataclass
from datetime import timedelta
from typing import Literal, Self

from pydantic import AwareDatetime, BaseModel, ConfigDict

from squad_fleet.core.errors import SquadError
from squad_fleet.core.files import MEGABYTE, Files, read_text
from squad_fleet.core.host import Host
from squad_fleet.core.models import validate_stored
from squad_fleet.core.parsers import parse_json
from squad_fleet.core.secrets import Secrets
from squad_fleet.core.text import head_and_tail
from squad_fleet.git import protected
from squad_fleet.git.refs import Refs
from squad_fleet.git.state import StateRef
from squad_fleet.git.store import ObjectStore
from squad_fleet.jobs.lease import Lease

_LONGEST_PATCH = 20_000


class WorkNote(BaseModel):
    """What one agent or command had to say."""

    by: str
    text: str
    succeeded: bool = True


class PendingChange(BaseModel):
    model_config = ConfigDict(frozen=True, defer_build=True)

    version: Literal[1] = 1
    started_at: AwareDatetime
    """The commit's date, so that every run makes the same commit."""
    base: str
    tree: str
    notes: tuple[WorkNote, ...] = ()
    left_out: tuple[str, ...] = ()
    """Paths that were changed without leave."""
    protected_patch: str = ""
    dollars: float = 0.0
    complete: bool = False

    @property
    def succeeded(self) -> bool:
        return all(note.succeeded for note in self.notes)

    def with_changes(
        self, store: ObjectStore, tree: str, may_write: Callable[[str], bool], secrets: Secrets
    ) -> Self:
        """Takes from `tree` what is allowed. Raises SecretFound."""
        kept = protected.split_protected(store, self.tree, tree)
        changed = (change.path for change in store.changes(self.tree, kept.tree, renames=False))
        outside = [path for path in changed if not may_write(path)]
        allowed = store.restore(kept.tree, self.tree, outside)
        store.refuse_secrets(self.tree, allowed)
        patch = self.protected_patch + secrets.redact(kept.patch)
        return self.model_copy(
            update={
                "tree": allowed,
                "left_out": tuple(sorted({*self.left_out, *outside, *kept.paths})),
                "protected_patch": head_and_tail(patch, _LONGEST_PATCH),
            }
        )

    def with_note(self, note: WorkNote, *, complete: bool, dollars: float = 0.0) -> Self:
        added = {"notes": (*self.notes, note), "dollars": self.dollars + dollars}
        return self.model_copy(update=added | {"complete": complete})


# SEAM: Keeps a proposal in a git ref of its own, so that any machine can take the work up.
_PROPOSAL, _PATCH = "proposal.json", "proposal.patch"
_LARGEST = 200 * MEGABYTE


@dataclass(frozen=True)
class CheckpointStore:
    host: Host
    store: ObjectStore
    refs: Refs
    prefix: str
    head: str
    """The default branch's commit, on which new work starts."""
    fetch_history: Callable[[], object]

    def finished(self, key: str) -> PendingChange | None:
        """Work that only needs delivering, for which no claim is needed."""
        proposal = self.proposal_in(self._ref(key).read())
        return proposal if proposal.complete else None

    def claim(self, key: str, duration: timedelta = timedelta(hours=1)) -> Lease:
        return Lease(self._ref(key), self.host, duration)

    def proposal_in(self, files: Files) -> PendingChange:
        """The saved one, or a new one."""
        if (text := read_text(files, _PROPOSAL, _LARGEST)) is None:
            return PendingChange(
                started_at=self.host.clock.now(), base=self.head, tree=self.store.tree(self.head)
            )
        saved = validate_stored(PendingChange, parse_json(text, _PROPOSAL), _PROPOSAL)
        if not self.store.has(saved.base):
            self.fetch_history()
        base = saved.base if self.store.has(saved.base) else self.head
        tree = self.store.apply(base, files.read(_PATCH, _LARGEST) or b"")
        return saved.model_copy(update={"base": base, "tree": tree})

    def save(self, lease: Lease, proposal: PendingChange) -> None:
        files: dict[str, str | bytes] = {
            _PROPOSAL: proposal.model_dump_json(indent=1),
            _PATCH: self.store.patch(proposal.base, proposal.tree),
        }
        lease.write(files, "Save the work", release=proposal.complete)

    def clear(self, ended: Callable[[], Collection[str]]) -> None:
        """Deletes the refs of ended work, those that a killed run left behind included."""
        with suppress(SquadError):  # the next run tries again, and the outcome matters more
            keys = {name.removeprefix(self.prefix) for name in self.refs.list(self.prefix)}
            for key in sorted(keys and keys.intersection(ended())):
                self._ref(key).delete()

    def _ref(self, key: str) -> StateRef:
        return StateRef(self.store, self.refs, self.prefix + key, self.host.clock)
