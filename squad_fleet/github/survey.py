"""The open, labelled issues of many repositories, in a few requests."""

import json
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from squad_fleet.core.errors import SquadError
from squad_fleet.github import batch, issues, repositories, tracking
from squad_fleet.github.client import GitHub
from squad_fleet.github.repositories import RepoFiles
from squad_fleet.github.tracking import TrackedIssue

# A query costs points for each issue that it could return, so the first look is a short one.
_FIRST_LOOK = 10
_CLOSER_LOOK = 40


@dataclass(frozen=True)
class RepoIssues:
    repo: str
    """As GitHub spells it now."""
    private: bool
    archived: bool
    issues: list[TrackedIssue]
    """Oldest first."""
    has_file: bool = True


@dataclass(frozen=True)
class _BusyRepo:
    """Too many open issues for the first look, so the second asks for these labels by name."""

    labels: list[str]


class IssueSurvey:
    def __init__(self, github: GitHub, word: str, wanted: Callable[[str], bool]) -> None:
        """Finds issues that have a `wanted` label; all such labels contain `word`."""
        self._github = github
        self._word = word
        self._wanted = wanted

    def of(self, repos: Mapping[str, str | None]) -> Iterator[tuple[str, RepoIssues | SquadError]]:
        """Each repository may come with a file, without which its issues are of no interest."""
        busy: dict[str, list[str]] = {}
        first: batch.BatchQuery[str, RepoIssues | _BusyRepo] = batch.BatchQuery(
            str,
            lambda repo: self._first_fields(repos[repo]),
            lambda _, answer: self._read_first(answer),
            lambda repo: self._by_rest(repo, repos[repo]),
        )
        for repo, found in batch.run_batched(self._github, first, repos):
            if isinstance(found, _BusyRepo):
                busy[repo] = found.labels
            else:
                yield repo, found
        closer: batch.BatchQuery[str, RepoIssues] = batch.BatchQuery(
            str,
            lambda repo: _fields(f"first: {_CLOSER_LOOK}, labels: {_literal(busy[repo])}"),
            lambda _, answer: None if _overflows(answer["issues"]) else self._overview(answer),
            lambda repo: self._by_rest(repo, None),
        )
        yield from batch.run_batched(self._github, closer, busy)

    def _first_fields(self, file: str | None) -> str:
        labels = f"labels(query: {_literal(self._word)}, first: 100)"
        probe = f"file: object(expression: {_literal(f'HEAD:{file}')}) {{ oid }}" if file else ""
        issues = _fields(f"first: {_FIRST_LOOK}")
        return f"{issues} {labels} {{ pageInfo {{ hasNextPage }} nodes {{ name }} }} {probe}"

    def _read_first(self, answer: dict[str, Any]) -> RepoIssues | _BusyRepo | None:
        if not answer.get("file", True):
            return RepoIssues(
                answer["nameWithOwner"], answer["isPrivate"], False, [], has_file=False
            )
        if not _overflows(answer["issues"]):
            return self._overview(answer)
        if _overflows(answer["labels"]):
            return None
        names = [label["name"] for label in answer["labels"]["nodes"]]
        wanted = sorted(filter(self._wanted, names))
        return _BusyRepo(wanted) if wanted else self._overview(answer)

    def _overview(self, answer: dict[str, Any]) -> RepoIssues:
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


def _fields(arguments: str) -> str:
    return (
        f"nameWithOwner isPrivate isArchived issues(states: OPEN, {arguments}) "
        f"{{ pageInfo {{ hasNextPage }} nodes {{ {tracking.ISSUE_FIELDS} }} }}"
    )


def _literal(value: str | list[str]) -> str:
    return json.dumps(value, ensure_ascii=False)


def _overflows(connection: dict[str, Any]) -> bool:
    return bool(connection["pageInfo"]["hasNextPage"])
