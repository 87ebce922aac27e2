"""Pull requests and their reviews."""

from __future__ import annotations

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import datetime
from typing import TYPE_CHECKING

from squad_fleet.testing.github.state.issues import Issue
from squad_fleet.testing.github.state.nodes import MAINTAINER, FakeNode

if TYPE_CHECKING:
    from squad_fleet.testing.github.state.repository import Repo

_CLOSING = re.compile(
    r"\b(?:close[sd]?|fix(?:e[sd])?|resolve[sd]?):?\s+(?:\w+://[^/\s]+/)?"
    r"(?P<repo>[\w.-]+/[\w.-]+)?(?:#|/issues/)(?P<number>\d+)\b",
    re.IGNORECASE,
)
_CODE = re.compile(r"(`+).+?\1", re.DOTALL)


@dataclass(eq=False)
class Review(FakeNode):
    prefix = "PRR"
    pull: Pull = field(repr=False)
    author: str
    state: str
    body: str
    commit_id: str

    @property
    def repo(self) -> Repo:
        return self.pull.repo

    @property
    def url(self) -> str:
        return f"{self.pull.url}#pullrequestreview-{self.id}"

    @property
    def comments(self) -> list[ReviewComment]:
        return [comment for comment in self.pull.review_comments if comment.review is self]


@dataclass(eq=False)
class ReviewComment(FakeNode):
    prefix = "PRRC"
    thread: Thread = field(repr=False)
    review: Review = field(repr=False)
    author: str
    body: str

    @property
    def repo(self) -> Repo:
        return self.review.repo

    @property
    def url(self) -> str:
        return f"{self.review.pull.url}#discussion_r{self.id}"

    @property
    def reply_to(self) -> ReviewComment | None:
        return None if self is self.thread.comments[0] else self.thread.comments[0]

    def delete(self) -> None:
        self.thread.comments.remove(self)
        del self.repo.world.nodes[self.id]
        if not self.thread.comments:
            self.thread.pull.threads.remove(self.thread)

    @property
    def diff_hunk(self) -> str:
        line = self.thread.line
        content = self.repo.git.read(self.review.commit_id, self.thread.path) or b""
        shown = "".join(content.decode(errors="replace").splitlines()[line - 1 : line])
        return f"@@ -{line},0 +{line},1 @@\n+{shown}"


@dataclass(eq=False)
class Thread(FakeNode):
    prefix = "PRRT"
    pull: Pull = field(repr=False)
    path: str
    line: int
    comments: list[ReviewComment] = field(default_factory=list)
    resolved: bool = False

    @property
    def repo(self) -> Repo:
        return self.pull.repo

    @property
    def outdated(self) -> bool:
        then, read = self.comments[0].review.commit_id, self.repo.git.read
        return read(then, self.path) != read(self.pull.head_sha, self.path)

    def reply(self, body: str, by: str = MAINTAINER) -> ReviewComment:
        """GitHub wraps each reply in a review of its own."""
        return self.add(body, self.pull.review("COMMENTED", by=by))

    def add(self, body: str, review: Review) -> ReviewComment:
        comment = self.repo.world.add(ReviewComment(self, review, review.author, body))
        self.comments.append(comment)
        self.pull.notify("pull_request_review_comment", "created", review.author, comment=comment)
        return comment


@dataclass(eq=False, kw_only=True)
class Pull(Issue):
    prefix = "PR"
    folder = "pull"
    source: Repo = field(repr=False)
    head: str
    base: str
    draft: bool
    head_sha: str = ""
    merged_at: datetime | None = None
    merged_by: str | None = None
    merge_commit_sha: str | None = None
    reviews: list[Review] = field(default_factory=list, repr=False)
    threads: list[Thread] = field(default_factory=list, repr=False)
    _tested: tuple[str, str] | None = field(default=None, repr=False)

    @property
    def merged(self) -> bool:
        return self.merged_at is not None

    @property
    def base_sha(self) -> str:
        return self.repo.git.branch(self.base) or ""

    @property
    def start(self) -> str:
        """The commit against which its changes are shown."""
        return f"{self.merge_commit_sha}^" if self.merged else self.base_sha

    @property
    def review_comments(self) -> list[ReviewComment]:
        comments = (comment for thread in self.threads for comment in thread.comments)
        return sorted(comments, key=lambda comment: comment.id)

    @property
    def merged_tree(self) -> str | None:
        return self.repo.git.merged_tree(self.base_sha, self.head_sha)

    @property
    def closes(self) -> list[Issue]:
        return self._closed_by(_CODE.sub("", self.body or ""))

    def poll_mergeable(self) -> bool | None:
        """GitHub works this out in the background, so the first answer is "unknown"."""
        previous, self._tested = self._tested, (self.base_sha, self.head_sha)
        known = previous == self._tested and self.state == "open"
        return self.merged_tree is not None if known else None

    def follow_head(self) -> None:
        ref = f"refs/pull/{self.number}/head"
        self.repo.git.run("fetch", str(self.source.git.path), f"+refs/heads/{self.head}:{ref}")
        self.head_sha = self.repo.git.refs()[ref]
        self.touch()

    def review(
        self,
        state: str,
        body: str = "",
        comments: Iterable[tuple[str, int, str]] = (),
        by: str = MAINTAINER,
    ) -> Review:
        """`state` is APPROVED, CHANGES_REQUESTED or COMMENTED; a comment is path, line, text."""
        review = self.repo.world.add(Review(self, by, state, body, self.head_sha))
        self.reviews.append(review)
        self.touch()
        self.notify("pull_request_review", "submitted", by, review=review)
        for path, line, text in comments:
            self.threads.append(self.repo.world.add(Thread(self, path, line)))
            self.threads[-1].add(text, review)
        return review

    def merge(self, by: str = MAINTAINER, *, squash: bool = False) -> str:
        if not (tree := self.merged_tree):
            raise ValueError(f"{self.url} conflicts with {self.base}")
        messages = self.repo.git.run("log", "--format=%B", f"{self.base_sha}..{self.head_sha}")
        parents = [self.base_sha] if squash else [self.base_sha, self.head_sha]
        commit = self.repo.sign_commit(tree, parents, f"{self.title} (#{self.number})\n", by)
        self.merged_at, self.merged_by, self.merge_commit_sha = self.repo.world.now(), by, commit
        self.record("merged", by, commit_id=commit)
        self.close(None, by)
        self.repo.move(f"refs/heads/{self.base}", commit, by)
        for issue in self.closes + self._closed_by(messages):
            issue.close("completed", by, closer=self)
        return commit

    def announce(self, action: str, by: str, **more: object) -> None:
        self.notify("pull_request", action, by, number=self.number, **more)

    def notify(self, name: str, action: str, by: str, **more: object) -> None:
        """These events run on the merge commit, so there are none while it cannot be made."""
        if self.state == "closed" or self.merged_tree:
            self.repo.announce(name, action, by, pull_request=self, **more)

    def _closed_by(self, text: str) -> list[Issue]:
        if self.base != self.repo.default_branch:
            return []
        found = []
        for match in _CLOSING.finditer(text):
            repo = self.repo.world.find_repo(match["repo"] or self.repo.name)
            issues = repo.issues if repo else []
            found += [issue for issue in issues if issue.number == int(match["number"])]
        return found
