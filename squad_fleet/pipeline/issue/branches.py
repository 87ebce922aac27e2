"""Finds an issue's branch, and adds the verified tree to it as one commit."""

from contextlib import suppress
from dataclasses import dataclass
from itertools import count

from squad_fleet.core.errors import Refused, Unfinished
from squad_fleet.core.files import Files
from squad_fleet.git.refs import NotFastForward, SignatureRequired
from squad_fleet.git.remote import Remote
from squad_fleet.git.store import MergeConflict, ObjectStore
from squad_fleet.github import commits, pulls
from squad_fleet.github.client import GitHub
from squad_fleet.github.errors import Rejected
from squad_fleet.pipeline.commit_message import branch_name, commit_message
from squad_fleet.pipeline.issue.checkpoint import (
    PUSHED_PATCH,
    WORK_PATCH,
    IssueCheckpoint,
    read_part,
)
from squad_fleet.pipeline.rebasing import rebase_or_redo, rebase_tree, restore_or_redo


@dataclass(frozen=True)
class IssueBranches:
    github: GitHub
    repo: str
    store: ObjectStore
    remote: Remote

    def find(self, issue: int) -> str | None:
        """One that is still in use, whatever the issue was called when it was made."""
        return next((name for name in self._of_issue(issue) if not self._is_spent(name)), None)

    def choose(self, checkpoint: IssueCheckpoint) -> str:
        name = branch_name(checkpoint.run, prefix=f"issue-{checkpoint.record.issue}-")
        candidates = (name if number == 1 else f"{name}-{number}" for number in count(1))
        return next(candidate for candidate in candidates if not self._is_spent(candidate))

    def push(self, checkpoint: IssueCheckpoint, branch: str, tree: str, parents: list[str]) -> str:
        """Gives the new commit. Raises NotFastForward rather than replace anyone's."""
        message = self._message(checkpoint)
        commit = self.store.commit(tree, parents, message, checkpoint.run.progress.started_at)
        try:
            self.remote.push(commit, branch)
        except SignatureRequired:
            return self.push_signed(branch, tree, parents, message)
        return commit

    def was_pushed_unrecorded(self, checkpoint: IssueCheckpoint, head: str) -> bool:
        """Whether `head` is this round's commit, from a run that died before it could say so."""
        is_ours = self.store.message(head) == self._message(checkpoint)
        return is_ours and not checkpoint.record.is_published

    def _message(self, checkpoint: IssueCheckpoint) -> str:
        message = commit_message(checkpoint.run, footer=f"Refs #{checkpoint.record.issue}")
        return self.github.host.secrets.redact(message)

    def _of_issue(self, issue: int) -> list[str]:
        prefixes = (f"refs/heads/feat/issue-{issue}-", f"refs/heads/fix/issue-{issue}-")
        names = (name for name in self.remote.list("refs/heads/f") if name.startswith(prefixes))
        return sorted(name.removeprefix("refs/heads/") for name in names)

    def _is_spent(self, branch: str) -> bool:
        """Whether its pull request was merged or closed."""
        found = pulls.for_branch(self.github, self.repo, branch, state="all")
        return bool(found) and not any(pull.is_open for pull in found)

    def push_signed(self, branch: str, tree: str, parents: list[str], message: str) -> str:
        changes = self.store.changes(parents[0], tree, renames=False)
        files = [
            commits.FileEdit(each.path, self.store.blob(each.new.id), each.new.mode)
            if each.new
            else commits.FileEdit(each.path, None)
            for each in changes
        ]
        signed = commits.create(self.github, self.repo, parents, files, message)
        if not signed.verified:
            raise Refused(
                "This repository demands signed commits, and GitHub signs only those of Actions "
                "or an App. Run the squad as the Action."
            )
        if signed.tree != tree:
            modes = ", ".join(each.path for each in changes if each.mode_changed) or "a file"
            raise Refused(
                f"GitHub cannot sign the tree that was tested: the mode of {modes} would be lost. "
                "Commit that change yourself."
            )
        try:
            commits.advance_branch(self.github, self.repo, branch, signed.sha)
        except Rejected as error:
            if "fast forward" in str(error).replace("-", " "):
                raise NotFastForward(str(error)) from error
            raise
        self.remote.fetch(branch)
        return signed.sha


# SEAM: Keeps a run's work on top of a default branch and a work branch that others also move.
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
