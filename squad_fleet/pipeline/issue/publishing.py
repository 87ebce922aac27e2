"""Turns verified work into a branch and a draft pull request."""

from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass

from squad_fleet.core.errors import Unfinished
from squad_fleet.core.gate import COMMIT_PUSH, MEMORY_UPDATE, PR_CREATE, Gate, PolicyAction
from squad_fleet.core.repos import IssueRef
from squad_fleet.core.templates import render
from squad_fleet.github import people, pulls
from squad_fleet.github.errors import PullRequestsForbidden
from squad_fleet.github.markers import Marker
from squad_fleet.github.models import PullRequest
from squad_fleet.pipeline.issue.branches import BranchSync, IssueBranches
from squad_fleet.pipeline.issue.checkpoint import IssueCheckpoint
from squad_fleet.pipeline.report import Summary

PULL_MARKER = "pull"
_END = "<!-- squad:end -->"


class PullRequestNotOpened(Unfinished):
    def __init__(self, branch: str, url: str) -> None:
        super().__init__(
            f"The work is on the branch {branch}, but Actions may not open pull requests here. "
            'Turn on "Allow GitHub Actions to create and approve pull requests" under Settings → '
            "Actions → General, in the organisation too."
        )
        self.url = url


@dataclass(frozen=True)
class IssuePublisher:
    branches: IssueBranches
    footing: BranchSync
    gate: Gate

    def publish(self, checkpoint: IssueCheckpoint, tree: str) -> PullRequest | None:
        """None if every change was to a protected file."""
        record, progress, store = checkpoint.record, checkpoint.run.progress, self.branches.store
        if record.head is None and tree == store.tree(progress.base):
            return None
        self._require_open(record.pull_request)
        branch = record.branch = record.branch or self.branches.choose(checkpoint)
        parents = self.footing.parents(checkpoint)
        if record.head is None or len(parents) > 1 or tree != store.tree(record.head):
            store.refuse_secrets(progress.pushed or progress.base, tree)
            with self._permit_memory(checkpoint, tree), self._permit_push(checkpoint, tree):
                record.head = self.branches.push(checkpoint, branch, tree, parents)
            progress.tree = store.restore(progress.tree, tree, progress.memory_files)
            progress.pushed = tree
        elif self.branches.was_pushed_unrecorded(checkpoint, record.head):
            with self._permit_memory(checkpoint, tree), self._permit_push(checkpoint, tree):
                pass  # the gate has yet to record it, or to give notice
        pull = self._ensure_pull_request(checkpoint, branch, record.head, tree)
        record.pull_request, record.published_round = pull.number, record.round
        # They are files on the branch now, which a reviewer may edit or delete for good.
        progress.learnings, progress.memory_files = [], []
        return pull

    def _require_open(self, number: int | None) -> None:
        """Whoever closed or merged it while the roles were at work wants no second one."""
        if (
            number
            and not pulls.get(self.branches.github, IssueRef(self.branches.repo, number)).is_open
        ):
            raise Unfinished(f"Pull request #{number} was closed meanwhile, so nothing was pushed.")

    def _ensure_pull_request(
        self, checkpoint: IssueCheckpoint, branch: str, commit: str, tree: str
    ) -> PullRequest:
        github, repo, title = self.branches.github, self.branches.repo, checkpoint.run.title
        body = self._description(checkpoint, commit)
        summary = f"Open a draft pull request from {branch}"
        opening = self._permit(checkpoint, PR_CREATE, summary, tree)
        if existing := next(iter(pulls.for_branch(github, repo, branch)), None):
            # A run that died just after opening it has left the gate's record unfinished.
            is_unrecorded = not checkpoint.record.published_round and _END in existing.body
            with opening if is_unrecorded else nullcontext():
                return pulls.rewrite(github, existing, _replacing_ours(existing.body, body))
        base = self.footing.default_branch
        try:
            with opening:
                return pulls.ensure_draft(github, repo, branch, base, title, body)[0]
        except PullRequestsForbidden as error:
            url = pulls.compare_url(github, repo, branch, base, title, body)
            raise PullRequestNotOpened(branch, url) from error

    def _description(self, checkpoint: IssueCheckpoint, commit: str) -> str:
        github, issue = self.branches.github, checkpoint.record.issue
        text = render(
            "pipeline",
            "pull_request",
            summary=Summary(checkpoint.run, self.branches.store).text(commit),
            ci_waits=people.our_login(github, self.branches.repo) == people.ACTIONS_BOT,
            issue=issue,
        )
        return github.host.secrets.redact(f"{Marker(PULL_MARKER, str(issue))}\n{text}\n{_END}")

    def _permit_push(self, checkpoint: IssueCheckpoint, tree: str) -> AbstractContextManager[None]:
        return self._permit(checkpoint, COMMIT_PUSH, f"Push to {checkpoint.record.branch}", tree)

    def _permit_memory(
        self, checkpoint: IssueCheckpoint, tree: str
    ) -> AbstractContextManager[None]:
        progress = checkpoint.run.progress
        if not progress.memory_files:
            return nullcontext()
        only_memory = self.branches.store.restore(progress.base, tree, progress.memory_files)
        return self._permit(checkpoint, MEMORY_UPDATE, "Add to the team's memory", only_memory)

    def _permit(
        self, checkpoint: IssueCheckpoint, name: str, summary: str, tree: str
    ) -> AbstractContextManager[None]:
        store, progress = self.branches.store, checkpoint.run.progress
        action = PolicyAction(
            name,
            summary,
            content=f"Tree {tree}\n\n{store.diff(progress.base, tree)}",
            issue=checkpoint.record.issue,
            files_changed=len(store.changes(progress.base, tree)),
            cost_usd=progress.usage.dollars,
        )
        return self.gate.permit(action)


def _replacing_ours(body: str, ours: str) -> str:
    """What people wrote above and below our part stays."""
    start, end = body.find(f"<!-- squad:{PULL_MARKER} "), body.rfind(_END)
    if 0 <= start < end:
        return body[:start] + ours + body[end + len(_END) :]
    return f"{ours}\n\n{body}"
