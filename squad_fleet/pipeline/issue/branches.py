"""Keeps a run's work on top of a default branch and a work branch that others also move."""

from contextlib import suppress
from dataclasses import dataclass

from squad_fleet.core.errors import Unfinished
from squad_fleet.core.files import Files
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
    store: ObjectStore
    remote: Remote
    default_branch: str
    default: str
    """That branch's commit, as last fetched."""

    def restore(self, checkpoint: IssueCheckpoint, files: Files) -> None:
        progress = checkpoint.run.progress
        if not self.store.has(progress.base):
            self.remote.fetch_history(self.default_branch)
        if not self.store.has(progress.base):  # history was rewritten
            progress.base, progress.pushed, checkpoint.record.head = self.default, None, None
        if progress.pushed:
            progress.pushed = self.store.apply(progress.base, read_part(files, PUSHED_PATCH))
        restore_or_redo(self.store, checkpoint.run, read_part(files, WORK_PATCH))

    def catch_up(self, checkpoint: IssueCheckpoint) -> None:
        """Builds on the branch as it is now or, until there is one, on the newest base."""
        record, progress = checkpoint.record, checkpoint.run.progress
        tip = self.remote.fetch(record.branch) if record.branch else None
        if tip is None:
            record.head = progress.pushed = None
            # Finished work stays as it was reviewed, and perhaps approved.
            if not checkpoint.run.is_over:
                with suppress(MergeConflict):  # the pull request will show it
                    progress.tree = rebase_tree(
                        self.store, progress.tree, progress.base, self.default
                    )
                    progress.base = self.default
        elif tip != record.head and record.branch:
            fork = self._fork_point(record.branch, tip)
            rebase_or_redo(self.store, checkpoint.run, progress.pushed or progress.base, tip)
            # A merge of the default branch that is still to be pushed keeps its newer base.
            if record.head is None or self.store.is_ancestor(progress.base, fork):
                progress.base = fork
            record.head, progress.pushed = tip, self.store.tree(tip)

    def conflicts_with_default(self, checkpoint: IssueCheckpoint) -> bool:
        progress = checkpoint.run.progress
        try:
            rebase_tree(self.store, progress.tree, progress.base, self.default)
        except MergeConflict:
            return True
        return False

    def merge_default(self, checkpoint: IssueCheckpoint) -> bool:
        """False if the work already holds the default branch's newest commit."""
        progress = checkpoint.run.progress
        self.default = self.remote.fetch(self.default_branch) or self.default
        if self.default == progress.base:
            return False
        rebase_or_redo(self.store, checkpoint.run, progress.base, self.default)
        if progress.pushed:
            # The merged-in changes to protected files are not ours to leave out.
            theirs = self.store.changes(progress.base, self.default, renames=False)
            paths = (change.path for change in theirs)
            try:
                progress.pushed = rebase_tree(
                    self.store, progress.pushed, progress.base, self.default
                )
            except MergeConflict:
                progress.pushed = self.store.restore(progress.pushed, self.default, paths)
        progress.base = self.default
        return True

    def parents(self, checkpoint: IssueCheckpoint) -> list[str]:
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
