"""Keeps a run's work on top of a default branch and a work branch that others also move."""

from dataclasses import dataclass

from squad_fleet.core.errors import Unfinished
from squad_fleet.core.files import Files
from squad_fleet.core.log import suppressed
from squad_fleet.git.remote import Remote
from squad_fleet.git.store import MergeConflict, ObjectStore
from squad_fleet.pipeline.issue.checkpoint import (
    PUSHED_PATCH,
    WORK_PATCH,
    IssueCheckpoint,
    read_part,
)
from squad_fleet.pipeline.rebasing import rebase_or_redo, rebase_tree, restore_or_redo


@dataclass
class BranchSync:
    """Moves the trees of a checkpoint onto the commits that the remote has."""

    store: ObjectStore
    remote: Remote
    default_branch: str
    default_commit: str
    """That branch's commit, as last fetched."""

    def restore(self, checkpoint: IssueCheckpoint, files: Files) -> None:
        """Rebuild the checkpoint's trees in the store, from the patches among its ref's files."""
        progress = checkpoint.run.progress
        if not self.store.has(progress.base):
            self.remote.fetch_history(self.default_branch)
        if not self.store.has(progress.base):  # history was rewritten
            progress.base = self.default_commit
            progress.pushed = checkpoint.record.head = None
        if progress.pushed:
            progress.pushed = self.store.apply(progress.base, read_part(files, PUSHED_PATCH))
        restore_or_redo(self.store, checkpoint.run, read_part(files, WORK_PATCH))

    def catch_up(self, checkpoint: IssueCheckpoint) -> None:
        """Move the work onto its branch's tip or, until there is a branch, onto the newest base."""
        record, progress = checkpoint.record, checkpoint.run.progress
        tip = self.remote.fetch(record.branch) if record.branch else None
        if tip is None:
            record.head = progress.pushed = None
            # Finished work stays as it was reviewed, and perhaps approved.
            if not checkpoint.run.is_over:
                with suppressed(MergeConflict, because="the pull request will show the conflict"):
                    progress.tree = self._on_default(progress.tree, progress.base)
                    progress.base = self.default_commit
        elif tip != record.head and record.branch:
            fork = self._fork_point(record.branch, tip)
            rebase_or_redo(self.store, checkpoint.run, progress.pushed_or_base, tip)
            # A merge of the default branch that is still to be pushed keeps its newer base.
            if record.head is None or self.store.is_ancestor(progress.base, fork):
                progress.base = fork
            record.head, progress.pushed = tip, self.store.tree(tip)

    def conflicts_with_default(self, checkpoint: IssueCheckpoint) -> bool:
        """Tell whether the work conflicts with the default branch, as last fetched."""
        progress = checkpoint.run.progress
        try:
            self._on_default(progress.tree, progress.base)
        except MergeConflict:
            return True
        return False

    def merge_default_branch(self, checkpoint: IssueCheckpoint) -> bool:
        """Fetch the default branch and rebase the work onto it. Tell whether it had moved.

        Where the two conflict, the Developer gets another turn.
        """
        progress = checkpoint.run.progress
        newest = self.default_commit = self.remote.fetch(self.default_branch) or self.default_commit
        if newest == progress.base:
            return False
        rebase_or_redo(self.store, checkpoint.run, progress.base, newest)
        if progress.pushed:
            # The merged-in changes to protected files are not ours to leave out.
            try:
                progress.pushed = self._on_default(progress.pushed, progress.base)
            except MergeConflict:
                theirs = self.store.changes(progress.base, newest, renames=False)
                paths = (change.path for change in theirs)
                progress.pushed = self.store.restore(progress.pushed, newest, paths)
        progress.base = newest
        return True

    def next_parents(self, checkpoint: IssueCheckpoint) -> list[str]:
        """Return the parents of the next commit: two, if it merges the default branch."""
        record, base = checkpoint.record, checkpoint.run.progress.base
        if record.head is None or record.branch is None:
            return [base]
        if not self.store.is_ancestor(base, record.head):
            self._fork_point(record.branch, record.head)  # deepens a shallow clone
        return [record.head] if self.store.is_ancestor(base, record.head) else [record.head, base]

    def _on_default(self, tree: str, base: str) -> str:
        return rebase_tree(self.store, tree, base, self.default_commit)

    def _fork_point(self, branch: str, tip: str) -> str:
        fork = self.store.merge_base(self.default_commit, tip)
        if fork is None:  # as in a shallow clone
            self.remote.fetch_history(self.default_branch)
            self.remote.fetch_history(branch)
            fork = self.store.merge_base(self.default_commit, tip)
        if fork is None:
            raise Unfinished(f"{branch} shares no history with {self.default_branch}. Delete it.")
        return fork
