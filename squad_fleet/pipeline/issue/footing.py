"""Keeps a run's work on top of a default branch and a work branch that others also move."""

from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime

from squad_fleet.core.errors import Unfinished
from squad_fleet.core.escape import fenced
from squad_fleet.core.files import Files
from squad_fleet.core.text import head_and_tail
from squad_fleet.pipeline.issue.checkpoint import PUSHED_PATCH, WORK_PATCH, Checkpoint, read_part
from squad_fleet.pipeline.roles import DEVELOPER
from squad_fleet.workspace.remote import Remote
from squad_fleet.workspace.store import MergeConflict, PatchFailed, Store

_ANY_TIME = datetime.fromtimestamp(0, UTC)


@dataclass
class Footing:
    store: Store
    remote: Remote
    default_branch: str
    default: str
    """That branch's commit, as last fetched."""

    def restore(self, checkpoint: Checkpoint, files: Files) -> None:
        progress = checkpoint.run.progress
        if not self.store.has(progress.base):
            self.remote.fetch_history(self.default_branch)
        if not self.store.has(progress.base):  # history was rewritten
            progress.base, progress.pushed, checkpoint.record.head = self.default, None, None
        if progress.pushed:
            progress.pushed = self.store.apply(progress.base, read_part(files, PUSHED_PATCH))
        patch = read_part(files, WORK_PATCH)
        try:
            progress.tree = self.store.apply(progress.base, patch)
        except PatchFailed:
            progress.tree = self.store.tree(progress.base)
            _redo(checkpoint, patch.decode(errors="replace"))

    def catch_up(self, checkpoint: Checkpoint) -> None:
        """Builds on the branch as it is now or, until there is one, on the newest base."""
        record, progress = checkpoint.record, checkpoint.run.progress
        tip = self.remote.fetch(record.branch) if record.branch else None
        if tip is None:
            record.head = progress.pushed = None
            # Finished work stays as it was reviewed, and perhaps approved.
            if not checkpoint.run.is_over:
                with suppress(MergeConflict):  # the pull request will show it
                    progress.tree = self._carry(progress.tree, progress.base, self.default)
                    progress.base = self.default
        elif tip != record.head and record.branch:
            fork = self._fork_point(record.branch, tip)
            self._carry_or_redo(checkpoint, progress.pushed or progress.base, tip)
            # A merge of the default branch that is still to be pushed keeps its newer base.
            if record.head is None or self.store.is_ancestor(progress.base, fork):
                progress.base = fork
            record.head, progress.pushed = tip, self.store.tree(tip)

    def merge_default(self, checkpoint: Checkpoint) -> bool:
        """False if the work already holds the default branch's newest commit."""
        progress = checkpoint.run.progress
        self.default = self.remote.fetch(self.default_branch) or self.default
        if self.default == progress.base:
            return False
        self._carry_or_redo(checkpoint, progress.base, self.default)
        if progress.pushed:
            # The merged-in changes to protected files are not ours to leave out.
            theirs = self.store.changes(progress.base, self.default, renames=False)
            paths = (change.path for change in theirs)
            try:
                progress.pushed = self._carry(progress.pushed, progress.base, self.default)
            except MergeConflict:
                progress.pushed = self.store.restore(progress.pushed, self.default, paths)
        progress.base = self.default
        return True

    def parents(self, checkpoint: Checkpoint) -> list[str]:
        """Of the next commit."""
        record, base = checkpoint.record, checkpoint.run.progress.base
        if record.head is None or record.branch is None:
            return [base]
        if not self.store.is_ancestor(base, record.head):
            self._fork_point(record.branch, record.head)
        return [record.head] if self.store.is_ancestor(base, record.head) else [record.head, base]

    def _fork_point(self, branch: str, tip: str) -> str:
        if (fork := self.store.merge_base(self.default, tip)) is None:  # as in a shallow clone
            self.remote.fetch_history(self.default_branch)
            self.remote.fetch_history(branch)
            fork = self.store.merge_base(self.default, tip)
        if fork is None:
            raise Unfinished(f"{branch} shares no history with {self.default_branch}. Delete it.")
        return fork

    def _carry_or_redo(self, checkpoint: Checkpoint, old: str, new: str) -> None:
        progress = checkpoint.run.progress
        try:
            progress.tree = self._carry(progress.tree, old, new)
        except MergeConflict as conflict:
            rest = self.store.restore(progress.tree, old, conflict.paths)
            _redo(checkpoint, self.store.diff(rest, progress.tree))
            progress.tree = self._carry(rest, old, new)

    def _carry(self, tree: str, old: str, new: str) -> str:
        """`new` with what `tree` changed in `old`. Needs no history, so it survives a rebase."""
        if self.store.tree(old) == self.store.tree(new):
            return tree
        root = self.store.commit(old, [], "old", _ANY_TIME)
        ours, theirs = (self.store.commit(rev, [root], "new", _ANY_TIME) for rev in (tree, new))
        return self.store.merge(ours, theirs)


def _redo(checkpoint: Checkpoint, diff: str) -> None:
    run = checkpoint.run
    if run.has_finished(DEVELOPER) or run.handoff.status == DEVELOPER.key:
        run.send_back(
            "Someone else changed the same lines, and their version is now in the copy. "
            "Keep their intent, and make this part of your change again where it is still needed:"
            f"\n\n{fenced(head_and_tail(diff, 30_000), 'diff')}"
        )
