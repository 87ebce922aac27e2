"""Finds the open pull requests that would close an issue."""

from dataclasses import dataclass
from typing import Any

from squad_fleet.core.errors import SquadError
from squad_fleet.core.repos import IssueRef
from squad_fleet.github import pulls, repositories
from squad_fleet.github.batch import BatchQuery, run_batched
from squad_fleet.github.client import GitHub
from squad_fleet.github.models import Issue
from squad_fleet.github.tracking import issues_closed_by

_FIELDS = (
    "closedByPullRequestsReferences(first: 50) { nodes { url state repository { isPrivate } } }"
)


@dataclass(frozen=True)
class ClosingPull:
    """An open pull request or draft, which need not be in the issue's repository."""

    url: str
    private: bool

    @property
    def ref(self) -> IssueRef:
        """Its repository and number."""
        return IssueRef.parse(self.url)


def open_closing_pulls(github: GitHub, issue: Issue) -> list[ClosingPull] | SquadError:
    """Return the open pull requests that would close the issue, or the error that hides them.

    REST has no such link, so there the keywords in this repository's pull requests are read.
    """

    def fields(ref: IssueRef) -> str:
        return f"issue(number: {ref.number}) {{ {_FIELDS} }}"

    def read(_: IssueRef, answer: dict[str, Any]) -> list[ClosingPull]:
        return [
            ClosingPull(pull["url"], pull["repository"]["isPrivate"])
            for pull in answer["issue"]["closedByPullRequestsReferences"]["nodes"]
            if pull and pull["state"] == "OPEN"
        ]

    def by_rest(ref: IssueRef) -> list[ClosingPull]:
        repo = repositories.get(github, ref.repo)
        return [
            ClosingPull(pull.url, repo.private)
            for pull in sorted(pulls.list_pulls(github, ref.repo, "open"), key=lambda it: it.number)
            if pull.base == repo.default_branch and ref in issues_closed_by(pull.body, ref.repo)
        ]

    query = BatchQuery(lambda ref: ref.repo, fields, read, by_rest)
    return dict(run_batched(github, query, [issue.ref]))[issue.ref]
