"""Issues, with their labels, comments and history."""

from __future__ import annotations

from dataclasses import dataclass, field
from datetime import datetime
from typing import TYPE_CHECKING, Any, ClassVar

from squad_fleet.testing.github.state.nodes import MAINTAINER, FakeNode

if TYPE_CHECKING:
    from squad_fleet.testing.github.state.repository import Repo


@dataclass(eq=False)
class Label(FakeNode):
    prefix = "LA"
    repo: Repo = field(repr=False)
    name: str
    color: str = "ededed"
    description: str | None = None


@dataclass(eq=False)
class FakeIssueEvent(FakeNode):
    prefix = "E"
    kind: str
    actor: str
    details: dict[str, Any]


@dataclass(eq=False)
class FakeComment(FakeNode):
    prefix = "IC"
    issue: Issue = field(repr=False)
    author: str
    body: str
    editor: str | None = None
    last_edited_at: datetime | None = None

    @property
    def repo(self) -> Repo:
        return self.issue.repo

    @property
    def url(self) -> str:
        return f"{self.issue.url}#issuecomment-{self.id}"

    def edit(self, body: str, by: str = MAINTAINER) -> None:
        changes = {"body": {"from": self.body}}
        self.body, self.editor = body, by
        self.updated_at = self.last_edited_at = self.repo.world.now()
        self.announce("edited", by, changes=changes)

    def delete(self, by: str = MAINTAINER) -> None:
        self.issue.comments.remove(self)
        del self.repo.world.nodes[self.id]
        self.announce("deleted", by)

    def announce(self, action: str, by: str, **more: object) -> None:
        self.issue.touch()
        self.repo.announce("issue_comment", action, by, issue=self.issue, comment=self, **more)


@dataclass(eq=False)
class Issue(FakeNode):
    prefix = "I"
    folder: ClassVar[str] = "issues"
    repo: Repo = field(repr=False)
    number: int
    title: str
    body: str | None
    author: str
    state: str = "open"
    state_reason: str | None = None
    closed_at: datetime | None = None
    editor: str | None = None
    last_edited_at: datetime | None = None
    labels: list[str] = field(default_factory=list)
    assignees: list[str] = field(default_factory=list)
    comments: list[FakeComment] = field(default_factory=list, repr=False)
    events: list[FakeIssueEvent] = field(default_factory=list, repr=False)
    moved_to: Issue | None = None
    deleted: bool = False

    @property
    def url(self) -> str:
        return f"{self.repo.url}/{self.folder}/{self.number}"

    @property
    def timeline(self) -> list[FakeIssueEvent | FakeComment]:
        entries: list[FakeIssueEvent | FakeComment] = [*self.events, *self.comments]
        return sorted(entries, key=lambda entry: entry.id)

    def has_label(self, name: str) -> bool:
        return name.lower() in map(str.lower, self.labels)

    def label(self, *names: str, by: str = MAINTAINER) -> None:
        for label in map(self.repo.ensure_label, names):
            if label.name not in self.labels:
                self.labels.append(label.name)
                self.record("labeled", by, label=label)
                self.announce("labeled", by, label=label)

    def unlabel(self, name: str, by: str = MAINTAINER) -> None:
        label = self.repo.ensure_label(name)
        self.labels.remove(label.name)
        self.record("unlabeled", by, label=label)
        self.announce("unlabeled", by, label=label)

    def comment(self, body: str, by: str = MAINTAINER) -> FakeComment:
        comment = self.repo.world.add(FakeComment(self, by, body))
        self.comments.append(comment)
        comment.announce("created", by)
        return comment

    def edit(self, title: str | None = None, body: str | None = None, by: str = MAINTAINER) -> None:
        changes = {}
        if title is not None and title != self.title:
            changes["title"] = {"from": self.title}
            self.record("renamed", by, rename={"from": self.title, "to": title})
            self.title = title
        if body is not None and body != (self.body or ""):
            changes["body"] = {"from": self.body or ""}
            self.body, self.editor, self.last_edited_at = body or None, by, self.repo.world.now()
        if changes:
            self.touch()
            self.announce("edited", by, changes=changes)

    def close(
        self, reason: str | None = "completed", by: str = MAINTAINER, closer: Issue | None = None
    ) -> None:
        if self.state == "open":
            self.state, self.state_reason, self.closed_at = "closed", reason, self.repo.world.now()
            self.record("closed", by, closer=closer)
            self.announce("closed", by)

    def reopen(self, by: str = MAINTAINER) -> None:
        if self.state == "closed":
            self.state, self.state_reason, self.closed_at = "open", "reopened", None
            self.record("reopened", by)
            self.announce("reopened", by)

    def transfer(self, target: Repo, by: str = MAINTAINER) -> Issue:
        """The issue gets a new number and id, and keeps only labels that the target has."""
        moved = target.file(Issue(target, target.next_number, self.title, self.body, self.author))
        moved.created_at, moved.closed_at = self.created_at, self.closed_at
        moved.state, moved.state_reason = self.state, self.state_reason
        moved.labels = [label.name for label in target.labels if self.has_label(label.name)]
        moved.comments, moved.events = self.comments, self.events
        for comment in moved.comments:
            comment.issue = moved
        moved.record("transferred", by)
        self.moved_to = moved
        del self.repo.world.nodes[self.id]
        self.announce("transferred", by)
        return moved

    def delete(self, by: str = MAINTAINER) -> None:
        self.deleted = True
        for node in (self, *self.comments):
            del self.repo.world.nodes[node.id]
        self.announce("deleted", by)

    def touch(self) -> None:
        self.updated_at = self.repo.world.now()

    def record(self, kind: str, by: str, **details: object) -> None:
        self.events.append(self.repo.world.add(FakeIssueEvent(kind, by, details)))
        self.touch()

    def announce(self, action: str, by: str, **more: object) -> None:
        self.repo.announce("issues", action, by, issue=self, **more)
