"""Puts the board where people look: a file in the checkout and, at HQ, one issue."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from squad_fleet.core import escape
from squad_fleet.core.errors import BadInput
from squad_fleet.core.escape import Markdown
from squad_fleet.core.files import write_file
from squad_fleet.core.gate import ISSUE_CREATE, PolicyAction
from squad_fleet.core.repos import IssueRef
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


def write_status(home: OwnSquad, root: Path, report: PollReport) -> None:
    file = root / STATUS_FILE
    if not file.resolve().is_relative_to(root.resolve()):
        raise BadInput(f"It links to a place outside {root}. Replace the link.")
    text = home.github.host.secrets.redact(
        render_dashboard(report.shareable(home.settings), home.settings)
    )
    content = f"# Fleet status\n\n{text}\n".encode()
    try:
        if not file.is_file() or file.read_bytes() != content:
            write_file(file, content)
    except OSError as error:
        raise BadInput(f"It cannot be written: {error.strerror}.") from error


def write_dashboard(home: OwnSquad, report: PollReport) -> None:
    """A dashboard that somebody has closed is left alone until it is reopened."""
    github, shown = home.github, report.shareable(home.settings)
    text = _fitted(home, shown)
    dashboard = _ensure_dashboard(home, text)
    if not dashboard.is_open:
        return
    if issues.rewrite(github, dashboard, _MARKER, text) is not dashboard:
        report.news.append(f"Updated {dashboard.url}")
    redact = github.host.secrets.redact
    urgent = [row.issue for row in dashboard_rows(shown, home.settings) if row.urgent]
    for issue in urgent:
        namesakes = [other.ref for other in urgent if other.title == issue.title]
        if not _is_twin(home, issue.ref, namesakes):
            announce(github, dashboard.ref, issue.ref, redact(issue.title))


def _is_twin(home: OwnSquad, issue: IssueRef, namesakes: list[IssueRef]) -> bool:
    """Whether a racing poll opened it a second time, and has closed it or is about to."""
    older = [ref for ref in namesakes if ref.repo == issue.repo and ref.number < issue.number]
    if not older:
        return False
    now = issues.get(home.github, issue)
    if not now.is_open:
        return True
    marker = markers.read(now.body)
    bodies = (issues.get(home.github, ref).body for ref in older)
    return marker is not None and any(map(marker.marks, bodies))


def _ensure_dashboard(home: OwnSquad, text: str) -> Issue:
    repo, labels = home.facts.name, [DASHBOARD]
    summary = f"Open the fleet's dashboard in {repo}"
    with home.gate.permit(PolicyAction(ISSUE_CREATE, summary, _TITLE)):
        return issues.ensure_issue(home.github, repo, _MARKER, _TITLE, text, labels, "all")[0]


def _fitted(home: OwnSquad, report: PollReport) -> str:
    most = 200
    while len(text := render_dashboard(report, home.settings, most)) > MAX_BODY - 1000 and most:
        most //= 2
    return home.github.host.secrets.redact(text)


# SEAM: Which issues HQ sees first, and their one announcement.
def is_urgent(labels: Iterable[str], settings: FleetSettings) -> bool:
    urgent = {label.casefold() for label in [ESCALATION, *settings.urgent_labels]}
    return not urgent.isdisjoint(map(str.casefold, labels))


def announce(github: GitHub, dashboard: IssueRef, issue: IssueRef, title: str) -> None:
    """Editing the dashboard notifies nobody, but a comment reaches whoever follows it."""
    text = render("fleet", "urgent", issue=issue, url=github.urls.issue_url(issue), title=title)
    marker = Marker("urgent", digest(str(issue).casefold()))
    comments.upsert(github, dashboard, marker, text, edit=False)


# SEAM: The fleet's status as Markdown. It holds no times, so an unchanged fleet reads the same.
_MOST_EDGES = 100  # beyond this a graph is unreadable, and GitHub soon refuses to draw it
_NEEDS = ["failing CI", "changes requested", "waiting for review", "approved"]


@dataclass(frozen=True)
class DashboardRow:
    issue: TrackedIssue
    urgent: bool

    @property
    def pulls(self) -> list[tuple[LinkedPull, str]]:
        return [(pull, pull_status(pull)) for pull in self.issue.pulls if not pull.merged]

    @property
    def rank(self) -> tuple[bool, int]:
        needs = (_NEEDS.index(need) for _, need in self.pulls)
        return not self.urgent, min(needs, default=len(_NEEDS))


def pull_status(pull: LinkedPull) -> str:
    if pull.failing:
        return "failing CI"
    return (pull.review or "waiting for review").lower().replace("_", " ")


def dashboard_rows(report: PollReport, settings: FleetSettings) -> list[DashboardRow]:
    """What most needs a person comes first."""
    issues = (issue for status in report.repos for issue in status.issues or ())
    found = (DashboardRow(issue, is_urgent(issue.labels, settings)) for issue in issues)
    return sorted(found, key=lambda row: row.rank)


def render_dashboard(
    report: PollReport, settings: FleetSettings, most: int | None = None
) -> Markdown:
    """`most` bounds each list, for a place with a size limit."""
    everything = dashboard_rows(report, settings)
    shown = everything[:most]
    unknown = [status.repo for status in report.repos if status.issues is None]
    return render(
        "fleet",
        "board",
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


def _wait_graph(report: PollReport) -> str:
    """Mermaid. Names go only into quoted labels, never into identifiers."""
    states: dict[tuple[str, str], list[str]] = defaultdict(list)
    for wait in report.waits:
        states[wait.repo, wait.child.repo].append(wait.state)
    circular = {edge for it in report.cycles for edge in zip(it.repos, it.repos[1:], strict=False)}
    edges = sorted(states, key=lambda edge: edge not in circular)[:_MOST_EDGES]
    nodes = {repo: f"r{n}" for n, repo in enumerate(dict.fromkeys(r for e in edges for r in e))}
    lines = [f"  {node}[{escape.mermaid(repo)}]" for repo, node in nodes.items()]
    for edge in edges:
        arrow = "==>" if edge in circular else "-->"
        label = escape.mermaid(_summary(states[edge]))
        lines.append(f"  {nodes[edge[0]]} {arrow}|{label}| {nodes[edge[1]]}")
    if len(states) > len(edges):
        lines.append(f"  more[{escape.mermaid(f'and {len(states) - len(edges)} more')}]")
    return "\n".join(["flowchart LR", *lines]) if edges else ""


def _summary(states: list[str]) -> str:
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
