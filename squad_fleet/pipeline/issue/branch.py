"""Finds an issue's branch, and adds the verified tree to it as one commit."""

from dataclasses import dataclass
from itertools import count

from squad_fleet.core.errors import Refused
from squad_fleet.git.refs import NotFastForward, SignatureRequired
from squad_fleet.git.remote import Remote
from squad_fleet.git.store import ObjectStore
from squad_fleet.github import commits, pulls
from squad_fleet.github.client import GitHub
from squad_fleet.github.errors import Rejected
from squad_fleet.pipeline.commit_message import branch_name, commit_message
from squad_fleet.pipeline.issue.checkpoint import IssueCheckpoint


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
            commits.FileChange(each.path, self.store.blob(each.new.id), each.new.mode)
            if each.new
            else commits.FileChange(each.path, None)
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
