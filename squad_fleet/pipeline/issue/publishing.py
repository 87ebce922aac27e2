"""Publishes an issue's verified work: one branch, one commit a round, one draft pull request."""

from contextlib import nullcontext
from dataclasses import dataclass
from itertools import count

from squad_fleet.core.errors import Unfinished
from squad_fleet.core.gate import COMMIT_PUSH, MEMORY_UPDATE, PR_CREATE, Gate, PolicyAction
from squad_fleet.core.repos import IssueRef
from squad_fleet.core.templates import render
from squad_fleet.github import people, pulls
from squad_fleet.github.markers import Marker
from squad_fleet.github.models import PullRequest
from squad_fleet.jobs.publishing import GitHubPublisher, Publication, permitted
from squad_fleet.pipeline.issue.checkpoint import BranchSync, IssueCheckpoint
from squad_fleet.pipeline.report import branch_name, commit_message, summary_text

BRANCH_PREFIXES = ("feat/issue-", "fix/issue-")
"""How an issue's branch starts. Its number, a hyphen and words from its title follow."""
PULL_MARKER = "pull"
_END = "<!-- squad:end -->"


@dataclass(frozen=True)
class IssuePublisher:
    """Decides what an issue's round publishes and in which words, and records that it has."""

    target: GitHubPublisher
    sync: BranchSync
    gate: Gate

    def find_branch(self, issue: int) -> str | None:
        """Find the issue's branch that is still in use, whatever the issue was called before."""
        prefixes = tuple(f"{prefix}{issue}-" for prefix in BRANCH_PREFIXES)
        refs = sorted(self.target.remote.list("refs/heads/f"))
        branches = (ref.removeprefix("refs/heads/") for ref in refs)
        ours = (branch for branch in branches if branch.startswith(prefixes))
        return next((branch for branch in ours if not self._is_retired(branch)), None)

    def publish(self, checkpoint: IssueCheckpoint, tree: str) -> PullRequest | None:
        """Push `tree` to the issue's branch, and open or update its pull request.

        Returns None if every change was to a protected file.
        """
        record, progress, store = checkpoint.record, checkpoint.run.progress, self.target.store
        if record.head is None and tree == store.tree(progress.base):
            return None
        self._require_open(record.pull_request)
        branch = record.branch = record.branch or self._new_branch(checkpoint)
        self._ensure_commit(checkpoint, branch, tree)
        pull = self._ensure_pull_request(checkpoint, branch, tree)
        record.pull_request, record.published_round = pull.number, record.round
        # They are files on the branch now, which a reviewer may edit or delete for good.
        progress.learnings, progress.memory_files = [], []
        return pull

    def _require_open(self, number: int | None) -> None:
        """Stop if the pull request was closed or merged: whoever did that wants no second one."""
        if number and not pulls.get(self.target.github, IssueRef(self.target.repo, number)).is_open:
            raise Unfinished(f"Pull request #{number} was closed meanwhile, so nothing was pushed.")

    def _new_branch(self, checkpoint: IssueCheckpoint) -> str:
        name = branch_name(checkpoint.run, prefix=f"issue-{checkpoint.record.issue}-")
        candidates = (name if number == 1 else f"{name}-{number}" for number in count(1))
        return next(candidate for candidate in candidates if not self._is_retired(candidate))

    def _is_retired(self, branch: str) -> bool:
        """Tell whether the branch's pull request was merged or closed."""
        found = pulls.for_branch(self.target.github, self.target.repo, branch, state="all")
        return bool(found) and not any(pull.is_open for pull in found)

    def _ensure_commit(self, checkpoint: IssueCheckpoint, branch: str, tree: str) -> None:
        record, progress, store = checkpoint.record, checkpoint.run.progress, self.target.store
        parents = self.sync.next_parents(checkpoint)
        message = self.target.github.host.secrets.redact(
            commit_message(checkpoint.run, footer=f"Refs #{record.issue}")
        )

        def record_head(commit: str) -> None:
            record.head = commit

        if record.head is None or len(parents) > 1 or tree != store.tree(record.head):
            change = Publication(
                branch,
                tree,
                parents,
                message,
                progress.started_at,
                since=progress.pushed_or_base,
                permits=self._push_actions(checkpoint, tree),
            )
            self.target.push(change, self.gate, after=record_head)
            progress.tree = store.restore(progress.tree, tree, progress.memory_files)
            progress.pushed = tree
        elif store.message(record.head) == message and not record.is_published:
            with permitted(self.gate, self._push_actions(checkpoint, tree)):
                pass  # a run died after this push: the gate has yet to record it, or give notice

    def _ensure_pull_request(
        self, checkpoint: IssueCheckpoint, branch: str, tree: str
    ) -> PullRequest:
        github, body = self.target.github, self._description(checkpoint)
        summary = f"Open a draft pull request from {branch}"
        opening = self.gate.permit(self._action(checkpoint, PR_CREATE, summary, tree))
        if existing := next(iter(pulls.for_branch(github, self.target.repo, branch)), None):
            # A run that died just after opening it has left the gate's record unfinished.
            is_unrecorded = not checkpoint.record.published_round and _END in existing.body
            with opening if is_unrecorded else nullcontext():
                return pulls.rewrite(github, existing, _with_our_part(existing.body, body))
        with opening:
            return self.target.open_draft(branch, checkpoint.run.title, body)

    def _description(self, checkpoint: IssueCheckpoint) -> str:
        github, record = self.target.github, checkpoint.record
        text = render(
            "pipeline",
            "pull_request",
            summary=summary_text(checkpoint.run, record.head or "", self.target.store),
            ci_waits=people.our_login(github, self.target.repo) == people.ACTIONS_BOT,
            issue=record.issue,
        )
        marker = Marker(PULL_MARKER, str(record.issue))
        return github.host.secrets.redact(f"{marker}\n{text}\n{_END}")

    def _push_actions(self, checkpoint: IssueCheckpoint, tree: str) -> list[PolicyAction]:
        progress = checkpoint.run.progress
        push = self._action(checkpoint, COMMIT_PUSH, f"Push to {checkpoint.record.branch}", tree)
        if not progress.memory_files:
            return [push]
        memory = self.target.store.restore(progress.base, tree, progress.memory_files)
        return [self._action(checkpoint, MEMORY_UPDATE, "Add to the team's memory", memory), push]

    def _action(
        self, checkpoint: IssueCheckpoint, name: str, summary: str, tree: str
    ) -> PolicyAction:
        store, progress = self.target.store, checkpoint.run.progress
        return PolicyAction(
            name,
            summary,
            content=f"Tree {tree}\n\n{store.diff(progress.base, tree)}",
            issue=checkpoint.record.issue,
            files_changed=len(store.changes(progress.base, tree)),
            cost_usd=progress.usage.dollars,
        )


def _with_our_part(body: str, ours: str) -> str:
    """Replace our part of a description, and keep what people wrote above and below it."""
    start, end = body.find(f"<!-- squad:{PULL_MARKER} "), body.rfind(_END)
    if 0 <= start < end:
        return body[:start] + ours + body[end + len(_END) :]
    return f"{ours}\n\n{body}"
