"""Reviews of a pull request, their threads, and our replies."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime

from squad_fleet.core.log import suppressed
from squad_fleet.core.repos import IssueRef
from squad_fleet.github import ensure
from squad_fleet.github.client import GitHub
from squad_fleet.github.errors import NotFound
from squad_fleet.github.markers import Marker
from squad_fleet.github.models import Comment, Post, Text
from squad_fleet.github.rest import issue_args, repo_args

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
    """A submitted review of a pull request."""

    state: str
    """APPROVED, CHANGES_REQUESTED, COMMENTED or DISMISSED."""
    commit_id: str | None = None
    submitted_at: datetime


class ReviewComment(Comment):
    """A comment on a place in a pull request's diff."""

    path: str
    line: int | None = None
    diff_hunk: Text = ""
    in_reply_to_id: int | None = None
    pull_request_review_id: int | None = None


@dataclass(frozen=True)
class ReviewThread:
    """A review comment with its replies."""

    comments: list[ReviewComment]
    """Oldest first; the first one has the place in the diff."""
    resolved: bool

    @property
    def id(self) -> int:
        """The id of its first comment, to which replies are addressed."""
        return self.comments[0].id


def list_reviews(github: GitHub, pull: IssueRef) -> list[PullReview]:
    """Fetch the submitted reviews, oldest first."""
    found = github.paginate(github.rest.pulls.list_reviews, *issue_args(pull))
    return [PullReview.model_validate(review) for review in found if review["state"] != "PENDING"]


def list_threads(github: GitHub, pull: IssueRef) -> list[ReviewThread]:
    """Fetch the review comments, grouped into threads."""
    grouped: dict[int, list[ReviewComment]] = {}
    for comment in _list_comments(github, pull):
        grouped.setdefault(comment.in_reply_to_id or comment.id, []).append(comment)
    resolved = set(_resolved_ids(github, pull)) if grouped else set()
    return [ReviewThread(comments, comments[0].id in resolved) for comments in grouped.values()]


def reply(github: GitHub, pull: IssueRef, thread: int, marker: Marker, text: str) -> ReviewComment:
    """Answer in a thread, once for each marker."""

    def find() -> list[ReviewComment]:
        replies = (each for each in _list_comments(github, pull) if each.in_reply_to_id == thread)
        return ensure.our_posts(github, pull.repo, replies, marker)

    def create() -> ReviewComment:
        response = github.rest.pulls.create_reply_for_review_comment(
            *issue_args(pull), thread, body=marker.above(text)
        )
        return ReviewComment.model_validate(response.json())

    def discard(duplicate: ReviewComment, oldest: ReviewComment) -> None:
        with suppressed(NotFound, because="another job has deleted the duplicate"):
            github.rest.pulls.delete_review_comment(*repo_args(pull.repo), duplicate.id)

    return ensure.exactly_one(github, find, create, discard)[0]


def _list_comments(github: GitHub, pull: IssueRef) -> list[ReviewComment]:
    items = github.paginate(github.rest.pulls.list_review_comments, *issue_args(pull))
    return sorted(map(ReviewComment.model_validate, items), key=lambda comment: comment.id)


def _resolved_ids(github: GitHub, pull: IssueRef) -> Iterator[int]:
    """Yield the id of each resolved thread, which only GraphQL knows."""
    owner, name, number = issue_args(pull)
    page = {"hasNextPage": True, "endCursor": None}
    while page["hasNextPage"]:
        data = github.query(
            pull.repo, _THREADS, owner=owner, name=name, number=number, after=page["endCursor"]
        )
        found = data["repository"]["pullRequest"]["reviewThreads"]
        for thread in found["nodes"]:
            if thread["isResolved"]:
                yield from (int(first["fullDatabaseId"]) for first in thread["comments"]["nodes"])
        page = found["pageInfo"]
