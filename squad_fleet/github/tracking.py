"""Where many issues stand, in a few requests."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any, Self

from squad_fleet.core.errors import SquadError
from squad_fleet.core.repos import IssueRef
from squad_fleet.github import batch, issues, linked, repositories
from squad_fleet.github.client import GitHub
from squad_fleet.github.errors import Gone, NotFound
from squad_fleet.github.linked import LinkedPull
from squad_fleet.github.models import Issue, Repository, graphql_login

ISSUE_FIELDS = f"""url title body state stateReason(enableDuplicate: true) author {{ __typename login }}
labels(first: 100) {{ nodes {{ name }} }} {linked._LINKED_PULL_FIELDS}"""


@dataclass(frozen=True)
class TrackedIssue:
    """An issue with its pull requests."""

    url: str
    title: str
    body: str
    author: str
    labels: tuple[str, ...]
    closed_as: str | None
    """`completed`, `not_planned`, `duplicate` or a newer reason; None while it is open."""
    pulls: list[LinkedPull]
    private: bool
    archived: bool

    @property
    def ref(self) -> IssueRef:
        return IssueRef.parse(self.url)

    def has_label(self, name: str) -> bool:
        return name.casefold() in map(str.casefold, self.labels)

    @classmethod
    def from_fields(cls, issue: dict[str, Any], repository: dict[str, Any]) -> Self:
        return cls(
            issue["url"],
            issue["title"],
            issue["body"],
            graphql_login(issue["author"]),
            tuple(label["name"] for label in issue["labels"]["nodes"]),
            None if issue["state"] == "OPEN" else (issue["stateReason"] or "completed").lower(),
            linked._linked_from_fields(issue),
            repository["isPrivate"],
            repository["isArchived"],
        )

    @classmethod
    def from_rest(cls, issue: Issue, pulls: list[LinkedPull], repository: Repository) -> Self:
        closed_as = None if issue.is_open else issue.state_reason or "completed"
        said = (issue.url, issue.title, issue.body, issue.author, issue.labels)
        return cls(*said, closed_as, pulls, repository.private, repository.archived)


def track(
    github: GitHub, refs: Iterable[IssueRef]
) -> Iterator[tuple[IssueRef, TrackedIssue | SquadError]]:
    """Follows transfers. Gone means gone; NotFound, that the whole repository cannot be seen."""

    def fields(ref: IssueRef) -> str:
        return f"isPrivate isArchived issue(number: {ref.number}) {{ {ISSUE_FIELDS} }}"

    def read(ref: IssueRef, answer: dict[str, Any]) -> TrackedIssue | None:
        return TrackedIssue.from_fields(answer["issue"], answer) if answer["issue"] else None

    def by_rest(ref: IssueRef) -> TrackedIssue:
        try:
            issue = issues.get(github, ref)
        except Gone:
            raise
        except NotFound as error:
            repositories.get(github, ref.repo)
            raise Gone(f"{ref} was deleted, or moved to where the token cannot see it.") from error
        pulls = linked.linked_pulls(github, [issue])[issue.number]
        return TrackedIssue.from_rest(issue, pulls, repositories.get(github, issue.ref.repo))

    return batch.run_batched(
        github, batch.BatchQuery(lambda ref: ref.repo, fields, read, by_rest), refs
    )
