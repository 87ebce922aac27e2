"""A report as JSON, and as the rows of terminal tables."""

from dataclasses import asdict

from squad_fleet.core.text import counted, shorten
from squad_fleet.fleet.polling.dashboard import DashboardRow, dashboard_rows, pull_status
from squad_fleet.fleet.polling.report import Delegation, PollReport, RepoStatus
from squad_fleet.fleet.settings import FleetSettings
from squad_fleet.github.addresses import Addresses
from squad_fleet.github.http import RequestCounts
from squad_fleet.github.tracking import TrackedIssue

TerminalTable = tuple[list[str], list[list[object]]]


def as_json(report: PollReport, urls: Addresses, counts: RequestCounts) -> dict[str, object]:
    """Build the result of `squad poll --json`."""
    return {
        "delegations": [_delegation(each, urls) for each in report.delegations],
        "repos": list(map(_repo, report.repos)),
        "cycles": [
            {"path": cycle.repos, "issues": list(map(urls.issue_url, cycle.issues))}
            for cycle in report.cycles
        ],
        "problems": [problem.text for problem in report.problems],
        "complete": report.complete,
        "requests": asdict(counts),
    }


def tables(report: PollReport, settings: FleetSettings) -> list[TerminalTable]:
    """Build the tables of delegations and of issues, leaving out one that has no rows."""
    delegations: list[list[object]] = [
        [it.parent, it.child, it.state.replace("_", " "), it.reason or " ".join(it.merged)]
        for it in report.delegations
    ]
    issues = list(map(_issue_row, dashboard_rows(report, settings)))
    both = [
        (["Parent", "Delegated as", "State", "Detail"], delegations),
        (["Issue", "Title", "Needs"], issues),
    ]
    return [(header, body) for header, body in both if body]


def closing_lines(report: PollReport) -> list[str]:
    """Write a line for each cycle, and one that counts what was read."""
    known = [status.issues for status in report.repos if status.issues is not None]
    counts = [counted(len(known), "repository", "repositories")]
    counts.append(counted(sum(map(len, known)), "open squad issue"))
    last = f"Read {' with '.join(counts)}" if known else "No repository was read"
    if unknown := len(report.repos) - len(known):
        last += f"; {unknown} unknown"
    if report.withheld:
        last += f"; {report.withheld} private and not shown"
    return [*(f"Circular delegation: {cycle}" for cycle in report.cycles), f"{last}."]


def _issue_row(row: DashboardRow) -> list[object]:
    needs = [f"#{pull.ref.number} {need}" for pull, need in row.pulls]
    return [row.issue.ref, shorten(row.issue.title, 80), ", ".join(["urgent"] * row.urgent + needs)]


def _delegation(delegation: Delegation, urls: Addresses) -> dict[str, object]:
    return {
        "url": urls.issue_url(delegation.child),
        "state": delegation.state,
        "reason": delegation.reason,
        "origin_url": urls.issue_url(delegation.parent),
        "squad": delegation.record.squad,
        "deadline": delegation.record.deadline,
        "merged": delegation.merged,
        "proposed": delegation.proposed,
    }


def _repo(status: RepoStatus) -> dict[str, object]:
    state = "archived" if status.archived else "ok"
    if status.issues is None:
        return {"repo": status.repo, "state": "unknown", "issues": None}
    return {"repo": status.repo, "state": state, "issues": list(map(_issue, status.issues))}


def _issue(issue: TrackedIssue) -> dict[str, object]:
    pulls = [
        {"url": it.url, "state": "merged" if it.merged else pull_status(it)} for it in issue.pulls
    ]
    return {"url": issue.url, "title": issue.title, "labels": issue.labels, "pull_requests": pulls}
