"""The pull requests that would close an issue, with the state of their review and checks."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import takewhile
from typing import Any

from squad_fleet.core.repos import IssueRef
from squad_fleet.github import people, pulls, reviews
from squad_fleet.github.actions import FAILED_CONCLUSIONS
from squad_fleet.github.client import GitHub
from squad_fleet.github.errors import Forbidden, Malformed, NotFound
from squad_fleet.github.models import Issue, PullRequest

_LINKED_PULL_FIELDS = """closedByPullRequestsReferences(first: 10, includeClosedPrs: true) { nodes {
  url state isCrossRepository statusCheckRollup { state } reviewDecision
} }"""
_CLOSES = re.compile(
    r"\b(?:clos(?:e[sd]?)|fix(?:e[sd])?|resolve[sd]?):?\s+"
    r"((?:[\w-]+/[\w.-]+)?#\d{1,10}|https?://\S{1,300}/issues/\d{1,10})\b",
    re.IGNORECASE | re.ASCII,
)


@dataclass(frozen=True)
class LinkedPull:
    url: str
    merged: bool
    """Otherwise it is open; those closed without a merge are left out."""
    from_fork: bool = False
    failing: bool | None = False
    """None if the token may not read checks."""
    review: str | None = None
    """APPROVED, CHANGES_REQUESTED, or None while it waits for one."""

    @property
    def ref(self) -> IssueRef:
        return IssueRef.parse(self.url)


def _linked_from_fields(issue: dict[str, Any]) -> list[LinkedPull]:
    return [
        LinkedPull(
            pull["url"],
            merged=pull["state"] == "MERGED",
            from_fork=pull["isCrossRepository"],
            failing=(pull["statusCheckRollup"] or {}).get("state") in {"FAILURE", "ERROR"},
            review=None if pull["reviewDecision"] == "REVIEW_REQUIRED" else pull["reviewDecision"],
        )
        for pull in issue["closedByPullRequestsReferences"]["nodes"]
        if pull and pull["state"] != "CLOSED"
    ]


def linked_pulls(github: GitHub, issues: Sequence[Issue]) -> dict[int, list[LinkedPull]]:
    """By number, for issues of one repository. REST has no such link, so keywords are read."""
    found: dict[int, list[LinkedPull]] = {issue.number: [] for issue in issues}
    if not issues:
        return found
    repo, oldest = issues[0].ref.repo, min(issue.created_at for issue in issues)
    latest_first = pulls.list_pulls(github, repo, "all", sort="updated", direction="desc")
    try:
        recent = list(takewhile(lambda pull: pull.updated_at >= oldest, latest_first))
    except (Forbidden, NotFound):  # the issues' own states are still worth having
        return found
    for pull in sorted(recent, key=lambda pull: pull.number):
        closed = issues_closed_by(pull.body, repo)
        for issue in issues:
            if issue.ref in closed and (pull.is_open or pull.merged_at):
                found[issue.number].append(_described(github, pull))
    return found


def issues_closed_by(body: str, repo: str) -> set[IssueRef]:
    """The issues that the closing keywords in a pull request of `repo` name."""
    closed = set()
    for named in _CLOSES.findall(body):
        with suppress(ValueError):
            closed.add(IssueRef.parse(named, repo))
    return closed


def _described(github: GitHub, pull: PullRequest) -> LinkedPull:
    if pull.merged_at:
        return LinkedPull(pull.url, merged=True, from_fork=pull.from_fork)
    return LinkedPull(
        pull.url, False, pull.from_fork, _failing(github, pull), _review(github, pull)
    )


def _failing(github: GitHub, pull: PullRequest) -> bool | None:
    commit = f"/repos/{pull.ref.repo}/commits/{pull.head_sha}"
    try:
        runs = github.pages(f"{commit}/check-runs", "check_runs")
        if any(run.get("conclusion") in FAILED_CONCLUSIONS for run in runs):
            return True
        return github.get(f"{commit}/status").get("state") in {"failure", "error"}
    except (Forbidden, NotFound, Malformed):
        return None


def _review(github: GitHub, pull: PullRequest) -> str | None:
    """As on GitHub, each writer's last verdict counts."""
    verdicts = set()
    with suppress(Forbidden, NotFound):
        given = reviews.list_reviews(github, pull.ref)
        latest = {each.author: each.state for each in given if each.state != "COMMENTED"}
        verdicts = {latest[by] for by in latest if people.is_writer(github, pull.ref.repo, by)}
    return next((state for state in ("CHANGES_REQUESTED", "APPROVED") if state in verdicts), None)
