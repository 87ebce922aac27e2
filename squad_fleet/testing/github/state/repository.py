"""A repository, and what people do to it."""

from __future__ import annotations

import uuid
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import TypeVar

from squad_fleet.testing.github.state.checks import FakeWorkflowRun, Job, Status
from squad_fleet.testing.github.state.issues import Issue, Label
from squad_fleet.testing.github.state.nodes import MAINTAINER, FakeNode, FakeState, FakeWebhook
from squad_fleet.testing.github.state.pulls import Pull
from squad_fleet.testing.github.state.storage import (
    NO_COMMIT,
    BareRepository,
    FakeAuthorship,
    FileContents,
    run_git,
)

Filed = TypeVar("Filed", bound=Issue)


@dataclass(eq=False, repr=False)
class Repo(FakeNode):
    prefix = "R"
    world: FakeState
    name: str
    """With its owner: `acme/app`."""
    private: bool
    default_branch: str
    roles: dict[str, str]
    git: BareRepository = field(init=False)
    description: str | None = None
    archived: bool = False
    has_issues: bool = True
    actions_may_open_pulls: bool = True
    requires_signatures: bool = False
    parent: Repo | None = None
    numbered: list[Issue] = field(default_factory=list)
    """Every issue and pull request that ever had a number here."""
    labels: list[Label] = field(default_factory=list)
    signed: set[str] = field(default_factory=set)
    attachments: dict[str, tuple[bytes, str]] = field(default_factory=dict)
    runs: list[FakeWorkflowRun] = field(default_factory=list)
    statuses: dict[str, dict[str, Status]] = field(default_factory=dict)
    """By commit, then by context."""
    secrets: list[str] = field(default_factory=list)
    organisation_secrets: list[str] = field(default_factory=list)
    dispatches: list[dict[str, object]] = field(default_factory=list)

    def __repr__(self) -> str:
        return f"Repo({self.name})"

    def found(self, files: FileContents) -> Repo:
        self.world.add(self)
        self.pushed_at = self.created_at
        first = FakeAuthorship(MAINTAINER, "chore: start\n", self.created_at)
        self.git = BareRepository(
            self.world.directory / f"{self.id}.git", self.default_branch, files, first
        )
        self._take_name(self.name)
        return self

    @property
    def owner(self) -> str:
        return self.name.partition("/")[0]

    @property
    def short_name(self) -> str:
        return self.name.partition("/")[2]

    @property
    def url(self) -> str:
        return f"{self.world.url}/{self.name}"

    @property
    def items(self) -> list[Issue]:
        """Issues and pull requests."""
        return [item for item in self.numbered if not item.deleted and not item.moved_to]

    @property
    def issues(self) -> list[Issue]:
        return [item for item in self.items if not isinstance(item, Pull)]

    @property
    def pulls(self) -> list[Pull]:
        return [item for item in self.numbered if isinstance(item, Pull)]

    @property
    def next_number(self) -> int:
        return len(self.numbered) + 1

    def issue(self, number: int) -> Issue:
        return self.numbered[number - 1]

    def pull(self, number: int) -> Pull:
        return {pull.number: pull for pull in self.pulls}[number]

    def role_of(self, login: str) -> str:
        return self.roles.get(login.lower(), "none" if self.private else "read")

    def find_label(self, name: str) -> Label | None:
        return next((label for label in self.labels if label.name.lower() == name.lower()), None)

    def ensure_label(self, name: str) -> Label:
        if not (label := self.find_label(name)):
            self.labels.append(label := self.world.add(Label(self, name)))
        return label

    def file(self, item: Filed) -> Filed:
        self.world.account(item.author)
        self.numbered.append(self.world.add(item))
        return item

    def open_issue(
        self, title: str, body: str | None = None, labels: Iterable[str] = (), by: str = MAINTAINER
    ) -> Issue:
        issue = self.file(Issue(self, self.next_number, title, body or None, by))
        issue.announce("opened", by)
        issue.label(*labels, by=by)
        return issue

    def open_pull(
        self,
        head: str,
        title: str = "A change",
        body: str | None = None,
        *,
        base: str | None = None,
        draft: bool = False,
        source: Repo | None = None,
        by: str = MAINTAINER,
    ) -> Pull:
        described = (self, self.next_number, title, body or None, by)
        base = base or self.default_branch
        pull = self.file(Pull(*described, source=source or self, head=head, base=base, draft=draft))
        self.world.pulls.append(pull)
        pull.follow_head()
        pull.announce("opened", by)
        return pull

    def commit(
        self,
        files: FileContents,
        message: str = "chore: update",
        branch: str | None = None,
        by: str = MAINTAINER,
    ) -> str:
        branch = branch or self.default_branch
        before = self.git.branch(branch) or NO_COMMIT
        after = self.git.commit(branch, files, FakeAuthorship(by, f"{message}\n", self.world.now()))
        self.signed.add(after)
        self.moved(f"refs/heads/{branch}", before, after, by)
        return after

    def sign_commit(self, tree: str, parents: list[str], message: str, by: str) -> str:
        authorship = FakeAuthorship(by, message, self.world.now())
        commit = self.git.write_commit(tree, parents, authorship, "simulated")
        self.signed.add(commit)
        return commit

    def move(self, ref: str, commit: str, by: str = MAINTAINER) -> None:
        """Moving a ref to NO_COMMIT deletes it."""
        before = self.git.refs().get(ref, NO_COMMIT)
        self.git.set_ref(ref, commit)
        self.moved(ref, before, commit, by)

    def moved(self, ref: str, before: str, after: str, by: str) -> None:
        if not ref.startswith(("refs/heads/", "refs/tags/")):
            return
        self.pushed_at = self.world.now()
        self.announce("push", None, by, ref=ref, before=before, after=after)
        for pull in self.open_pulls_from(ref.removeprefix("refs/heads/")):
            if after == NO_COMMIT:
                pull.close(None, by)
            else:
                pull.follow_head()
                pull.announce("synchronize", by, before=before, after=after)

    def open_pulls_from(self, branch: str) -> list[Pull]:
        pulls = self.pulls + (self.parent.pulls if self.parent else [])
        return [p for p in pulls if (p.source, p.head, p.state) == (self, branch, "open")]

    def clone(self, directory: Path) -> Path:
        """A checkout whose origin is this repository's URL."""
        directory.mkdir(parents=True, exist_ok=True)
        run_git(directory, "clone", "--template=", str(self.git.path), ".")
        run_git(directory, "config", "remote.origin.url", f"{self.url}.git")
        return directory

    def fork(self, owner: str) -> Repo:
        self.world.account(owner)
        name, roles = f"{owner}/{self.short_name}", {owner: "admin"}
        fork = Repo(self.world, name, self.private, self.default_branch, roles, parent=self)
        fork.found({}).git.run("fetch", str(self.git.path), "refs/heads/*:refs/heads/*")
        fork.has_issues = False
        return fork

    def rename(self, name: str) -> None:
        """Also for a transfer to another owner. The old name redirects."""
        self.world.repos_of(self.owner).remove(self)
        self._take_name(name)

    def delete(self) -> None:
        self.world.repos_of(self.owner).remove(self)
        for node in (self, *self.items):
            del self.world.nodes[node.id]

    def attach(self, content: bytes, media_type: str = "image/png") -> str:
        """Uploads a file as the comment box does, and returns the URL for Markdown."""
        name = str(uuid.UUID(int=self.id << 64 | len(self.attachments)))
        self.attachments[name] = content, media_type
        return f"{self.world.url}/user-attachments/assets/{name}"

    def run_workflow(
        self, branch: str, conclusion: str | None = "success", log: str = "", name: str = "CI"
    ) -> FakeWorkflowRun:
        """CI on the tip of a branch. In a fork, it runs in the parent, as for a pull request."""
        home, sha = self.parent or self, self.git.refs()[f"refs/heads/{branch}"]
        run = self.world.add(FakeWorkflowRun(home, self, name, branch, sha, conclusion))
        run.jobs.append(self.world.add(Job(run, "test", log)))
        home.runs.append(run)
        action = "completed" if conclusion else "in_progress"
        home.announce("workflow_run", action, MAINTAINER, workflow_run=run)
        return run

    def checks(self, sha: str) -> list[Job]:
        """Those of each workflow's latest run."""
        latest = {run.name: run for run in self.runs if run.sha == sha}
        return [job for run in latest.values() for job in run.jobs]

    def set_status(
        self, rev: str, context: str, state: str, description: str | None = None
    ) -> None:
        status = self.world.add(Status(self, context, state, description))
        self.statuses.setdefault(self.git.resolve(rev) or rev, {})[context] = status

    def announce(self, name: str, action: str | None, by: str, /, **subjects: object) -> None:
        self.world.account(by)
        self.world.announce(FakeWebhook(name, action, self, by, subjects))

    def _take_name(self, name: str) -> None:
        self.name = name
        self.world.names[name.lower()] = self
        self.world.repos_of(self.owner).append(self)
