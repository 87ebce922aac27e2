"""Reviews of a pull request, their threads, and our replies."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime

from squad_fleet.core.repos import IssueRef
from squad_fleet.github import ensure, pulls
from squad_fleet.github.client import GitHub
from squad_fleet.github.errors import NotFound
from squad_fleet.github.markers import Marker
from squad_fleet.github.models import Comment, Post, Text

_THREADS = """
query($owner: String!, $name: String!, $number: Int!, $after: String) {
  repository(owner: $owner, name: $name) {
    pullRequest(number: $number) {
      reviewThreads(first: 100, after: $after) {
        pageInfo { hasNextPage endCursor }
        nodes { isResolved comments(first: 1) { nodes { fullDatabaseId } } }
      }
    }
  }
}"""


class PullReview(Post):
    state: str
    """APPROVED, CHANGES_REQUESTED, COMMENTED or DISMISSED."""
    commit_id: str | None = None
    submitted_at: datetime


class ReviewComment(Comment):
    path: str
    line: int | None = None
    diff_hunk: Text = ""
    in_reply_to_id: int | None = None
    pull_request_review_id: int | None = None


@dataclass(frozen=True)
class ReviewThread:
    comments: list[ReviewComment]
    """Oldest first; the first one has the place in the diff."""
    resolved: bool

    @property
    def id(self) -> int:
        return self.comments[0].id


def list_reviews(github: GitHub, pull: IssueRef) -> list[PullReview]:
    """The submitted ones, oldest first."""
    found = github.pages(f"{pulls.path(pull)}/reviews")
    return [PullReview.model_validate(review) for review in found if review["state"] != "PENDING"]


def list_threads(github: GitHub, pull: IssueRef) -> list[ReviewThread]:
    grouped: dict[int, list[ReviewComment]] = {}
    for comment in _comments(github, pull):
        grouped.setdefault(comment.in_reply_to_id or comment.id, []).append(comment)
    resolved = set(_resolved(github, pull)) if grouped else set()
    return [ReviewThread(comments, comments[0].id in resolved) for comments in grouped.values()]


def reply(github: GitHub, pull: IssueRef, thread: int, marker: Marker, text: str) -> ReviewComment:
    """Answers in a thread, once for each marker."""

    def find() -> list[ReviewComment]:
        replies = (each for each in _comments(github, pull) if each.in_reply_to_id == thread)
        return ensure.our_posts(github, pull.repo, replies, marker)

    def create() -> ReviewComment:
        path = f"{pulls.path(pull)}/comments/{thread}/replies"
        return ReviewComment.model_validate(
            github.write("POST", path, {"body": marker.above(text)})
        )

    def discard(twin: ReviewComment, oldest: ReviewComment) -> None:
        with suppress(NotFound):
            github.write("DELETE", f"/repos/{pull.repo}/pulls/comments/{twin.id}")

    return ensure.exactly_one(github, find, create, discard)[0]


def _comments(github: GitHub, pull: IssueRef) -> list[ReviewComment]:
    found = map(ReviewComment.model_validate, github.pages(f"{pulls.path(pull)}/comments"))
    return sorted(found, key=lambda comment: comment.id)


def _resolved(github: GitHub, pull: IssueRef) -> Iterator[int]:
    """The first comment of each resolved thread; REST does not know."""
    owner, name = pull.repo.split("/")
    page = {"hasNextPage": True, "endCursor": None}
    while page["hasNextPage"]:
        data = github.query(
            pull.repo, _THREADS, owner=owner, name=name, number=pull.number, after=page["endCursor"]
        )
        found = data["repository"]["pullRequest"]["reviewThreads"]
        for thread in found["nodes"]:
            if thread["isResolved"]:
                yield from (int(first["fullDatabaseId"]) for first in thread["comments"]["nodes"])
        page = found["pageInfo"]
