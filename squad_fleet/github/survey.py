"""The open, labelled issues of many repositories, in a few requests."""

import json
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from squad_fleet.core.errors import SquadError
from squad_fleet.github import issues, repositories, tracking
from squad_fleet.github.batch import BatchQuery, run_batched
from squad_fleet.github.client import GitHub
from squad_fleet.github.repositories import RepoFiles
from squad_fleet.github.tracking import TrackedIssue

# A query costs points for each issue that it could return, so the first asks for few.
_FIRST_QUERY_ISSUES = 10
_SECOND_QUERY_ISSUES = 40


@dataclass(frozen=True)
class RepoIssues:
    """A repository's open issues that have a wanted label."""

    repo: str
    """As GitHub spells it now."""
    private: bool
    archived: bool
    issues: list[TrackedIssue]
    """Oldest first."""
    has_file: bool = True
    """False if the file that was asked for is missing. No issues are read then."""


@dataclass(frozen=True)
class _BusyRepo:
    """A repository with too many open issues for the first query. The second names its labels."""

    labels: list[str]


class IssueSurvey:
    """A search for open issues with a `wanted` label. All such labels contain `word`."""

    def __init__(self, github: GitHub, word: str, wanted: Callable[[str], bool]) -> None:
        self._github = github
        self._word = word
        self._wanted = wanted

    def of(self, repos: Mapping[str, str | None]) -> Iterator[tuple[str, RepoIssues | SquadError]]:
        """Yield each repository's issues, or the error that left them unknown.

        A repository may map to a file, without which its issues are of no interest.
        """
        busy: dict[str, list[str]] = {}
        first: BatchQuery[str, RepoIssues | _BusyRepo] = BatchQuery(
            str,
            lambda repo: self._first_fields(repos[repo]),
            lambda _, answer: self._read_first(answer),
            lambda repo: self._by_rest(repo, repos[repo]),
        )
        for repo, found in run_batched(self._github, first, repos):
            if isinstance(found, _BusyRepo):
                busy[repo] = found.labels
            else:
                yield repo, found
        second: BatchQuery[str, RepoIssues] = BatchQuery(
            str,
            lambda repo: _repo_fields(
                f"first: {_SECOND_QUERY_ISSUES}, labels: {_literal(busy[repo])}"
            ),
            lambda _, answer: None if _has_more(answer["issues"]) else self._read_issues(answer),
            lambda repo: self._by_rest(repo, None),
        )
        yield from run_batched(self._github, second, busy)

    def _first_fields(self, file: str | None) -> str:
        labels = f"labels(query: {_literal(self._word)}, first: 100)"
        probe = f"file: object(expression: {_literal(f'HEAD:{file}')}) {{ oid }}" if file else ""
        issues = _repo_fields(f"first: {_FIRST_QUERY_ISSUES}")
        return f"{issues} {labels} {{ pageInfo {{ hasNextPage }} nodes {{ name }} }} {probe}"

    def _read_first(self, answer: dict[str, Any]) -> RepoIssues | _BusyRepo | None:
        if not answer.get("file", True):
            return RepoIssues(
                answer["nameWithOwner"], answer["isPrivate"], False, [], has_file=False
            )
        if not _has_more(answer["issues"]):
            return self._read_issues(answer)
        if _has_more(answer["labels"]):
            return None
        names = [label["name"] for label in answer["labels"]["nodes"]]
        wanted = sorted(filter(self._wanted, names))
        return _BusyRepo(wanted) if wanted else self._read_issues(answer)

    def _read_issues(self, answer: dict[str, Any]) -> RepoIssues:
        found = (TrackedIssue.from_fields(issue, answer) for issue in answer["issues"]["nodes"])
        kept = [issue for issue in found if any(map(self._wanted, issue.labels))]
        kept.sort(key=lambda issue: issue.ref.number)
        return RepoIssues(answer["nameWithOwner"], answer["isPrivate"], answer["isArchived"], kept)

    def _by_rest(self, repo: str, file: str | None) -> RepoIssues:
        facts = repositories.get(self._github, repo)
        if file and RepoFiles(self._github, facts.name).read(file) is None:
            return RepoIssues(facts.name, facts.private, False, [], has_file=False)
        listed = issues.list_issues(self._github, facts.name) if facts.has_issues else ()
        kept = [issue for issue in listed if any(map(self._wanted, issue.labels))]
        kept.sort(key=lambda issue: issue.number)
        pulls = tracking.linked_pulls(self._github, kept)
        tracked = [TrackedIssue.from_rest(issue, pulls[issue.number], facts) for issue in kept]
        return RepoIssues(facts.name, facts.private, facts.archived, tracked)


def _repo_fields(arguments: str) -> str:
    return (
        f"nameWithOwner isPrivate isArchived issues(states: OPEN, {arguments}) "
        f"{{ pageInfo {{ hasNextPage }} nodes {{ {tracking.ISSUE_FIELDS} }} }}"
    )


def _literal(value: str | list[str]) -> str:
    return json.dumps(value, ensure_ascii=False)


def _has_more(connection: dict[str, Any]) -> bool:
    return bool(connection["pageInfo"]["hasNextPage"])
