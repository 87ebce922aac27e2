"""Files kept in a git ref. A rejected push is the compare-and-swap."""

import itertools
import random
import uuid
from collections.abc import Callable

from squad_fleet.core.errors import Unfinished
from squad_fleet.core.files import Files
from squad_fleet.core.host import Clock
from squad_fleet.core.retry import TransientError, retrying
from squad_fleet.git.refs import NotFastForward, Refs
from squad_fleet.git.store import Edits, ObjectStore

STATE_REF = "refs/squad/state"
ISSUE_REFS = "refs/squad/issues/"
_ATTEMPTS = 100
_LONGEST_WAIT = 20


class StateRef:
    """A ref whose files several runs can update at once without losing a write."""

    def __init__(self, store: ObjectStore, refs: Refs, name: str, clock: Clock) -> None:
        self.name = name
        self._store, self._refs, self._clock = store, refs, clock
        self._pushed: str | None = None

    def read(self) -> Files:
        """Fetch the files as they are now. A ref that does not exist has none."""
        return self._store.files(self._tip() or self._store.empty_tree)

    def update(self, change: Callable[[Files], Edits], message: str) -> Files:
        """Push the edits that `change` makes, exactly once, and return the new files.

        `change` is called again, on fresh files, when another writer wins.
        """
        rejections = itertools.count(1)

        def attempt() -> Files | TransientError:
            start = self._clock.now()
            try:
                return self._write(self._tip(), change, message)
            except NotFastForward as error:
                # One write fits in the time that an attempt takes, so rivals spread over a few.
                turn = (self._clock.now() - start).total_seconds()
                wait = random.uniform(0, min(turn * 3 * next(rejections), _LONGEST_WAIT))
                raise TransientError(
                    f"{self.name} is too busy to update. Run again.", wait
                ) from error
            except TransientError as error:
                return error  # the push may have landed, so `change` must not be applied again

        outcome = retrying(attempt, self._clock, _ATTEMPTS)
        if isinstance(outcome, TransientError):
            raise Unfinished(str(outcome)) from outcome
        return outcome

    def update_from_last_push(self, change: Callable[[Files], Edits], message: str) -> Files:
        """Update a ref that others seldom write, on top of our last push.

        This spares the fetch. If the push is rejected, it falls back to `update`.
        """
        if tip := self._pushed:
            try:
                files = self._write(tip, change, message)
                if self._pushed != tip:  # without a push, nothing has shown that we are up to date
                    return files
            except NotFastForward:
                self._pushed = None
            except TransientError as error:
                raise Unfinished(str(error)) from error
        return self.update(change, message)

    def delete(self) -> None:
        """Delete the ref with all its files."""
        self._refs.delete(self.name)

    def _tip(self) -> str | None:
        return self._refs.fetch(self.name, tip_only=True)

    def _write(self, tip: str | None, change: Callable[[Files], Edits], message: str) -> Files:
        store = self._store
        before = store.tree(tip or store.empty_tree)
        after = store.with_files(before, change(store.files(before)))
        if after != before:
            # A patch also quotes lines that the repository already has; its maker checks it.
            store.refuse_secrets(before, after, but=(".patch",))
            # Two writers of the same edit must not make the same commit, or both would win.
            unique = f"{message}\n\nWrite: {uuid.uuid4().hex}"
            commit = store.commit(after, [tip] if tip else [], unique, self._clock.now())
            self._refs.push(commit, self.name, onto=tip)
            self._pushed = commit
        return store.files(after)
