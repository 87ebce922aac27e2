"""The fleet's status as Markdown, put in a file of the checkout and, at HQ, in one issue.

It holds no times, so an unchanged fleet reads the same and causes no write.
"""

from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

from squad_fleet.core import escape
from squad_fleet.core.errors import BadInput
from squad_fleet.core.escape import Markdown
from squad_fleet.core.files import write_file
from squad_fleet.core.gate import ISSUE_CREATE, PolicyAction
from squad_fleet.core.repos import IssueRef, same_repo
from squad_fleet.core.templates import render
from squad_fleet.core.text import counted, shorten
from squad_fleet.fleet.delegation.records import digest
from squad_fleet.fleet.labels import DASHBOARD, ESCALATION
from squad_fleet.fleet.own_squad import OwnSquad
from squad_fleet.fleet.polling.report import PollReport
from squad_fleet.fleet.settings import FleetSettings
from squad_fleet.github import comments, issues, markers
from squad_fleet.github.client import GitHub
from squad_fleet.github.markers import MAX_BODY, Marker
from squad_fleet.github.models import Issue
from squad_fleet.github.tracking import LinkedPull, TrackedIssue

STATUS_FILE = ".squad/log/fleet-status.md"
_TITLE = "Fleet dashboard"
_MARKER = Marker("dashboard")

_MAX_EDGES = 100  # beyond this a graph is unreadable, and GitHub soon refuses to draw it
# What most needs a person comes first.
_PULL_STATUSES = ["failing CI", "changes requested", "waiting for review", "approved"]


@dataclass(frozen=True)
class DashboardRow:
    """An open squad issue, as the dashboard and the terminal list it."""

    issue: TrackedIssue
    urgent: bool

    @property
    def pulls(self) -> list[tuple[LinkedPull, str]]:
        """Its unmerged pull requests, each with its status."""
        return [(pull, pull_status(pull)) for pull in self.issue.pulls if not pull.merged]

    @property
    def rank(self) -> tuple[bool, int]:
        """A sort key: urgent issues first, then by the pull request that most needs a person."""
        needs = (_PULL_STATUSES.index(need) for _, need in self.pulls)
        return not self.urgent, min(needs, default=len(_PULL_STATUSES))


def publish(own: OwnSquad, root: Path, report: PollReport) -> None:
    """Write what may be shared of a report to the status file and, at HQ, to the dashboard."""
    shareable = report.shareable(own.settings)
    with report.recording_failures(STATUS_FILE):
        _write_status(own, root, shareable)
    if own.hq and same_repo(own.hq, own.repo):
        shareable.complete = report.complete  # the file may just have failed
        with report.recording_failures("The dashboard"):
            _write_dashboard(own, shareable, report.news)


def render_dashboard(
    report: PollReport, settings: FleetSettings, most: int | None = None
) -> Markdown:
    """Render a report as Markdown. `most` bounds each list, for a place with a size limit."""
    everything = dashboard_rows(report, settings)
    shown = everything[:most]
    unknown = [status.repo for status in report.repos if status.issues is None]
    return render(
        "fleet",
        "dashboard",
        report=report,
        urgent=_table([row for row in shown if row.urgent]),
        others=_table([row for row in shown if not row.urgent]),
        issues=len(everything),
        left_out=len(everything) - len(shown),
        cycles=report.cycles[:most],
        unknown=unknown,
        most=most,
        graph=_wait_graph(report),
    )


def dashboard_rows(report: PollReport, settings: FleetSettings) -> list[DashboardRow]:
    """List the fleet's open squad issues. What most needs a person comes first."""
    urgent_labels = [ESCALATION, *settings.urgent_labels]
    rows = (
        DashboardRow(issue, any(map(issue.has_label, urgent_labels)))
        for status in report.repos
        for issue in status.issues or ()
    )
    return sorted(rows, key=lambda row: row.rank)


def pull_status(pull: LinkedPull) -> str:
    """Say in a few words what an open pull request waits for."""
    if pull.failing:
        return "failing CI"
    return (pull.review or "waiting for review").lower().replace("_", " ")


def _write_status(own: OwnSquad, root: Path, report: PollReport) -> None:
    file = root / STATUS_FILE
    if not file.resolve().is_relative_to(root.resolve()):
        raise BadInput(f"It links to a place outside {root}. Replace the link.")
    text = own.github.host.secrets.redact(render_dashboard(report, own.settings))
    content = f"# Fleet status\n\n{text}\n".encode()
    try:
        if not file.is_file() or file.read_bytes() != content:
            write_file(file, content)
    except OSError as error:
        raise BadInput(f"It cannot be written: {error.strerror}.") from error


def _write_dashboard(own: OwnSquad, report: PollReport, news: list[str]) -> None:
    """Update HQ's issue. One that somebody has closed is left alone until it is reopened."""
    text = _render_to_fit(own, report)
    dashboard = _ensure_dashboard(own, text)
    if not dashboard.is_open:
        return
    if issues.rewrite(own.github, dashboard, _MARKER, text) is not dashboard:
        news.append(f"Updated {dashboard.url}")
    urgent = [row.issue for row in dashboard_rows(report, own.settings) if row.urgent]
    for issue in _without_duplicates(urgent):
        _announce(own.github, dashboard.ref, issue)


def _ensure_dashboard(own: OwnSquad, text: str) -> Issue:
    repo, labels = own.repository.name, [DASHBOARD]
    summary = f"Open the fleet's dashboard in {repo}"
    with own.gate.permit(PolicyAction(ISSUE_CREATE, summary, _TITLE)):
        return issues.ensure_issue(own.github, repo, _MARKER, _TITLE, text, labels, "all")[0]


def _render_to_fit(own: OwnSquad, report: PollReport) -> str:
    most = 200
    while len(text := render_dashboard(report, own.settings, most)) > MAX_BODY - 1000 and most:
        most //= 2
    return own.github.host.secrets.redact(text)


def _without_duplicates(found: list[TrackedIssue]) -> list[TrackedIssue]:
    """Keep the oldest issue for each marker, as `ensure_issue` does when two polls open one."""
    oldest: dict[object, IssueRef] = {}
    for issue in sorted(found, key=lambda issue: issue.ref.number):
        marker = markers.read(issue.body)
        identity = (issue.ref.repo, marker.kind, marker.key) if marker else issue.ref
        oldest.setdefault(identity, issue.ref)
    kept = set(oldest.values())
    return [issue for issue in found if issue.ref in kept]


def _announce(github: GitHub, dashboard: IssueRef, issue: TrackedIssue) -> None:
    """Comment once: editing the dashboard notifies nobody, but a comment reaches its followers."""
    url, title = github.urls.issue_url(issue.ref), github.host.secrets.redact(issue.title)
    text = render("fleet", "urgent", issue=issue.ref, url=url, title=title)
    marker = Marker("urgent", digest(str(issue.ref).casefold()))
    comments.upsert(github, dashboard, marker, text, edit=False)


def _wait_graph(report: PollReport) -> str:
    """Draw who waits for whom in Mermaid. Names go into quoted labels, never into identifiers."""
    states: dict[tuple[str, str], list[str]] = defaultdict(list)
    for wait in report.waits:
        states[wait.repo, wait.child.repo].append(wait.state)
    circular = {edge for it in report.cycles for edge in zip(it.repos, it.repos[1:], strict=False)}
    edges = sorted(states, key=lambda edge: edge not in circular)[:_MAX_EDGES]
    nodes = {repo: f"r{n}" for n, repo in enumerate(dict.fromkeys(r for e in edges for r in e))}
    lines = [f"  {node}[{escape.mermaid(repo)}]" for repo, node in nodes.items()]
    for edge in edges:
        arrow = "==>" if edge in circular else "-->"
        label = escape.mermaid(_edge_label(states[edge]))
        lines.append(f"  {nodes[edge[0]]} {arrow}|{label}| {nodes[edge[1]]}")
    if len(states) > len(edges):
        lines.append(f"  more[{escape.mermaid(f'and {len(states) - len(edges)} more')}]")
    return "\n".join(["flowchart LR", *lines]) if edges else ""


def _edge_label(states: list[str]) -> str:
    if len(states) == 1:
        return states[0].replace("_", " ")
    overdue = f" - {states.count('overdue')} overdue" if "overdue" in states else ""
    return counted(len(states), "issue") + overdue


def _table(shown: list[DashboardRow]) -> Markdown | None:
    cells = [
        [
            escape.link(str(row.issue.ref), row.issue.url),
            shorten(row.issue.title, 80),
            escape.joined([escape.link(need, pull.url) for pull, need in row.pulls], ", "),
        ]
        for row in shown
    ]
    return escape.table(["Issue", "Title", "Pull requests"], cells) if cells else None
