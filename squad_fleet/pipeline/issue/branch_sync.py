"""Keeps an issue's work on top of a base branch and a work branch that others also move."""

from dataclasses import dataclass

from squad_fleet.core.errors import Unfinished
from squad_fleet.core.files import Files
from squad_fleet.core.log import suppressed
from squad_fleet.git.refs import Remote
from squad_fleet.git.store import MergeConflict, ObjectStore
from squad_fleet.pipeline.issue.checkpoint import IssueCheckpoint, IssueRecord, read_patches
from squad_fleet.pipeline.run import rebase_tree


@dataclass
class BranchSync:
    """Moves the trees of a checkpoint onto the commits that the remote has."""

    store: ObjectStore
    remote: Remote
    default_branch: str
    default_commit: str

    def __post_init__(self) -> None:
        # The branch that the work is offered to, and its commit as last fetched.
        self.base_branch, self._base_commit = self.default_branch, self.default_commit

    def restore(self, checkpoint: IssueCheckpoint, files: Files) -> None:
        """Rebuild the checkpoint's trees in the store, from the patches among its ref's files."""
        progress = checkpoint.run.progress
        if not self.store.has(progress.base):
            self.remote.fetch_history(checkpoint.record.base_branch or self.default_branch)
        if not self.store.has(progress.base):  # history was rewritten
            progress.base = self.default_commit
            progress.pushed = checkpoint.record.head = None
        pushed, work = read_patches(files)
        if progress.pushed:
            progress.pushed = self.store.apply(progress.base, pushed)
        checkpoint.run.restore_or_redo(self.store, work)

    def catch_up(self, checkpoint: IssueCheckpoint, base_branch: str | None = None) -> None:
        """Move the work onto its branch's tip or, until there is a branch, onto the newest base.

        `base_branch` is the pull request's, against which the work is measured from then on.
        """
        record, progress = checkpoint.record, checkpoint.run.progress
        has_new_base = self._follow_base(record, base_branch or self.base_branch)
        tip = self.remote.fetch(record.branch) if record.branch else None
        if tip is None:
            record.head = progress.pushed = None
            # Finished work stays as it was reviewed, and perhaps approved.
            if not checkpoint.run.is_over:
                with suppressed(MergeConflict, because="the pull request will show the conflict"):
                    checkpoint.run.move_to(self.store, self._on_base(progress.tree, progress.base))
                    progress.base = self._base_commit
        elif record.branch and (has_new_base or tip != record.head):
            fork = self._fork_point(record.branch, tip)
            checkpoint.run.rebase_or_redo(self.store, progress.pushed_or_base, tip)
            # A merge of the base branch that is still to be pushed keeps its newer base.
            if has_new_base or record.head is None or self.store.is_ancestor(progress.base, fork):
                progress.base = fork
            record.head, progress.pushed = tip, self.store.tree(tip)
            if has_new_base:
                record.base_branch = self.base_branch if self._is_retargeted else None
                progress.evidence = None

    def leave_branch(self, checkpoint: IssueCheckpoint) -> None:
        """Take the work off its branch, without the commits that are there."""
        record, progress = checkpoint.record, checkpoint.run.progress
        checkpoint.run.rebase_or_redo(self.store, progress.pushed_or_base, progress.base)
        record.branch = record.head = record.pull_request = progress.pushed = None

    def conflicts_with_base(self, checkpoint: IssueCheckpoint) -> bool:
        """Tell whether the work conflicts with the base branch, as last fetched."""
        progress = checkpoint.run.progress
        try:
            self._on_base(progress.tree, progress.base)
        except MergeConflict:
            return True
        return False

    def merge_base_branch(self, checkpoint: IssueCheckpoint) -> bool:
        """Fetch the base branch and rebase the work onto it. Tell whether it had moved.

        Where the two conflict, the Developer gets another turn.
        """
        progress = checkpoint.run.progress
        newest = self._base_commit = self.remote.fetch(self.base_branch) or self._base_commit
        if newest == progress.base:
            return False
        checkpoint.run.rebase_or_redo(self.store, progress.base, newest)
        if progress.pushed:
            # The merged-in changes to protected files are not ours to leave out.
            try:
                progress.pushed = self._on_base(progress.pushed, progress.base)
            except MergeConflict:
                theirs = self.store.changes(progress.base, newest, renames=False)
                paths = (change.path for change in theirs)
                progress.pushed = self.store.restore(progress.pushed, newest, paths)
        progress.base = newest
        return True

    def next_parents(self, checkpoint: IssueCheckpoint) -> list[str]:
        """Return the parents of the next commit: two, if it merges the base branch."""
        record, base = checkpoint.record, checkpoint.run.progress.base
        if record.head is None or record.branch is None:
            return [base]
        if not self.store.is_ancestor(base, record.head):
            self._fork_point(record.branch, record.head)  # deepens a shallow clone
        return [record.head] if self.store.is_ancestor(base, record.head) else [record.head, base]

    @property
    def _is_retargeted(self) -> bool:
        return self.base_branch != self.default_branch

    def _follow_base(self, record: IssueRecord, branch: str) -> bool:
        """Make `branch` the base, and tell whether the record has another."""
        if branch != self.base_branch and (tip := self.remote.fetch(branch)):
            self.base_branch, self._base_commit = branch, tip
        return self.base_branch != (record.base_branch or self.default_branch)

    def _on_base(self, tree: str, base: str) -> str:
        return rebase_tree(self.store, tree, base, self._base_commit)

    def _fork_point(self, branch: str, tip: str) -> str:
        fork = self.store.merge_base(self._base_commit, tip)
        if fork is None:  # as in a shallow clone
            self.remote.fetch_history(self.base_branch)
            self.remote.fetch_history(branch)
            fork = self.store.merge_base(self._base_commit, tip)
        if fork is None:
            raise Unfinished(f"{branch} shares no history with {self.base_branch}. Delete it.")
        return fork
