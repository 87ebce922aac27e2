"""What unattended work has produced so far, and how much of it may be published."""

from collections.abc import Callable
from typing import Literal, Self

from pydantic import AwareDatetime, BaseModel, ConfigDict

from squad_fleet.core.secrets import Secrets
from squad_fleet.core.text import head_and_tail
from squad_fleet.git import protected
from squad_fleet.git.store import ObjectStore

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
