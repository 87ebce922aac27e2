"""Comments on issues and pull requests, and the one way in which we write them."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cache, partial
from typing import Any

from squad_fleet.core.errors import SquadError
from squad_fleet.core.repos import IssueRef
from squad_fleet.github import batch, ensure, issues, markers, people
from squad_fleet.github.client import GitHub
from squad_fleet.github.errors import NotFound
from squad_fleet.github.markers import Marker
from squad_fleet.github.models import Comment, graphql_login

_FIELDS = """comments(first: 100) {
  pageInfo { hasNextPage } nodes { body author { __typename login } }
}"""


def list_comments(github: GitHub, issue: IssueRef) -> list[Comment]:
    """Everybody's, oldest first."""
    return [Comment.model_validate(item) for item in github.pages(f"{issues.path(issue)}/comments")]


def list_marked(
    github: GitHub, issue: IssueRef, kind: str, version: int = 1
) -> list[tuple[Comment, Marker]]:
    """Our comments of one kind, whatever their keys, oldest first."""
    return [
        (comment, marker.no_newer_than(version))
        for comment in list_comments(github, issue)
        if (marker := markers.read(comment.body, kind))
        and people.is_trusted_author(github, issue.repo, comment.author)
    ]


def markers_on(
    github: GitHub, refs: Iterable[IssueRef], kind: str
) -> Iterator[tuple[IssueRef, list[Marker] | SquadError]]:
    """The markers of one kind in our comments on many issues, in a few requests. One for a key."""
    counts = cache(partial(people.is_trusted_author, github))

    def ours(issue: IssueRef, written: Iterable[tuple[str, str]]) -> list[Marker]:
        oldest: dict[str, Marker] = {}
        for author, body in written:
            if (marker := markers.read(body, kind)) and counts(issue.repo, author):
                oldest.setdefault(marker.key, marker)
        return list(oldest.values())

    def read(issue: IssueRef, answer: dict[str, Any]) -> list[Marker] | None:
        if not answer["issue"] or (page := answer["issue"]["comments"])["pageInfo"]["hasNextPage"]:
            return None
        return ours(issue, ((graphql_login(it["author"]), it["body"]) for it in page["nodes"]))

    question = batch.BatchQuery[IssueRef, list[Marker]](
        lambda issue: issue.repo,
        lambda issue: f"issue(number: {issue.number}) {{ {_FIELDS} }}",
        read,
        lambda issue: ours(issue, ((it.author, it.body) for it in list_comments(github, issue))),
    )
    return batch.run_batched(github, question, refs)


def upsert(
    github: GitHub, issue: IssueRef, marker: Marker, text: str, *, edit: bool = True
) -> Comment:
    """Leaves one comment with this marker's kind and key; writes nothing if it is up to date.

    Without `edit`, a comment that exists stays as it is: the thing is said once.
    """
    github.host.secrets.refuse(f"{marker}\n{text}", f"The comment on {issue}")
    body = {"body": marker.above(text)}

    def find() -> list[Comment]:
        return ensure.our_posts(github, issue.repo, list_comments(github, issue), marker)

    def create() -> Comment:
        return Comment.model_validate(github.write("POST", f"{issues.path(issue)}/comments", body))

    def discard(twin: Comment, oldest: Comment) -> None:
        with suppress(NotFound):
            github.write("DELETE", _path(twin))

    comment, _ = ensure.exactly_one(github, find, create, discard)
    if not edit or comment.body.rstrip() == body["body"]:
        return comment
    return Comment.model_validate(github.write("PATCH", _path(comment), body))


def _path(comment: Comment) -> str:
    """By the comment's own address, since its issue may have been transferred."""
    return f"/repos/{IssueRef.parse(comment.url).repo}/issues/comments/{comment.id}"
