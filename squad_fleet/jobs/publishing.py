"""Hands a proposal over: as a draft pull request, or as a local branch where there is no GitHub."""

from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager, ExitStack
from dataclasses import dataclass, replace
from typing import Protocol

from squad_fleet.automation.profiles import MEMORY
from squad_fleet.core.escape import Markdown, inert, one_line
from squad_fleet.core.gate import COMMIT_PUSH, MEMORY_UPDATE, PR_CREATE, Gate, PolicyAction
from squad_fleet.core.templates import render
from squad_fleet.git.local import LocalRefs
from squad_fleet.git.refs import SignatureRequired, WorkflowsRefused, full_ref_name
from squad_fleet.git.remote import Remote
from squad_fleet.git.store import ObjectStore
from squad_fleet.github import pulls
from squad_fleet.github.client import GitHub
from squad_fleet.github.errors import PullRequestsForbidden
from squad_fleet.github.markers import Marker
from squad_fleet.jobs.pending_change import PendingChange

BRANCH_PREFIX = "squad/"
_MEMORIES = (f"{MEMORY}/", ".squad/agents/", ".squad/decisions", ".squad/learnings/")


@dataclass(frozen=True)
class Publication:
    proposal: PendingChange
    branch: str
    """Used by no other work, so that its existence proves the push."""
    title: str
    text: Markdown

    @property
    def message(self) -> str:
        return f"chore: {inert(one_line(self.title))}"


class Publisher(Protocol):
    def deliver(self, parcel: Publication, gate: Gate) -> str:
        """Where the work now is. A repeat changes nothing."""


@dataclass(frozen=True)
class ResumableGate:
    """A gate whose requests say what to start again once they are approved."""

    gate: Gate
    resume: Mapping[str, str]

    def permit(self, action: PolicyAction) -> AbstractContextManager[None]:
        return self.gate.permit(replace(action, resume=self.resume))


@dataclass(frozen=True)
class LocalPublisher:
    """Nothing leaves the machine, so no policy is asked."""

    refs: LocalRefs

    def deliver(self, parcel: Publication, gate: Gate) -> str:
        if not self.refs.fetch(parcel.branch):
            work, message = parcel.proposal, f"{parcel.message}\n\n{_description(parcel)}"
            commit = self.refs.store.commit(work.tree, [work.base], message, work.started_at)
            self.refs.push(commit, parcel.branch)
        return parcel.branch


@dataclass(frozen=True)
class GitHubPublisher:
    github: GitHub
    repo: str
    default_branch: str
    head: str
    store: ObjectStore
    remote: Remote
    push_signed: Callable[[str, str, list[str], str], object]
    """Takes a branch, a tree, its parents and a message."""

    def deliver(self, parcel: Publication, gate: Gate) -> str:
        github, branch = self.github, parcel.branch
        # Someone may have merged it, and deleted the branch, since a run was killed.
        earlier = pulls.for_branch(github, self.repo, branch, state="all")
        with ExitStack() as permits:
            for action in self._before_pushing(parcel):
                permits.enter_context(gate.permit(action))
            if not earlier and full_ref_name(branch) not in self.remote.list(full_ref_name(branch)):
                self._push(parcel)
        opening = self._action(PR_CREATE, f"Open a draft pull request from {branch}", parcel)
        with gate.permit(opening):
            return earlier[0].url if earlier else self._open(parcel)

    def _before_pushing(self, parcel: Publication) -> list[PolicyAction]:
        changes = self.store.changes(parcel.proposal.base, parcel.proposal.tree, renames=False)
        actions = [self._action(COMMIT_PUSH, f"Push to {parcel.branch}", parcel)]
        if any(change.path.startswith(_MEMORIES) for change in changes):
            actions.insert(0, self._action(MEMORY_UPDATE, "Add to the squad's memory", parcel))
        return actions

    def _action(self, name: str, summary: str, parcel: Publication) -> PolicyAction:
        work = parcel.proposal
        content = f"{parcel.branch}\nTree {work.tree}\n\n{self.store.diff(work.base, work.tree)}"
        changed = len(self.store.changes(work.base, work.tree))
        return PolicyAction(name, summary, content, files_changed=changed, cost_usd=work.dollars)

    def _push(self, parcel: Publication) -> None:
        work = parcel.proposal
        try:
            self._push_onto(work.base, work.tree, parcel)
        except WorkflowsRefused:  # the default branch's workflows changed while the work waited
            moved = self.store.apply(self.head, self.store.patch(work.base, work.tree))
            self._push_onto(self.head, moved, parcel)

    def _push_onto(self, parent: str, tree: str, parcel: Publication) -> None:
        commit = self.store.commit(tree, [parent], parcel.message, parcel.proposal.started_at)
        try:
            self.remote.push(commit, parcel.branch)
        except SignatureRequired:
            self.push_signed(parcel.branch, tree, [parent], parcel.message)

    def _open(self, parcel: Publication) -> str:
        """Where Actions may not open it, the page on which a person can."""
        body = Marker("unattended", parcel.branch).above(_description(parcel))
        place = (self.github, self.repo, parcel.branch, self.default_branch)
        try:
            return pulls.ensure_draft(*place, parcel.title, body)[0].url
        except PullRequestsForbidden:
            return pulls.compare_url(*place, parcel.title, body)


def _description(parcel: Publication) -> Markdown:
    return render("automation", "description", text=parcel.text, work=parcel.proposal)
