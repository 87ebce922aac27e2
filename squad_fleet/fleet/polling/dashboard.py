"""The fleet's status as Markdown. It holds no times, so an unchanged fleet reads the same."""

from collections import defaultdict
from dataclasses import dataclass

from squad_fleet.core import escape
from squad_fleet.core.escape import Markdown
from squad_fleet.core.templates import render
from squad_fleet.core.text import counted, shorten
from squad_fleet.fleet.polling.report import PollReport
from squad_fleet.fleet.polling.urgency import is_urgent
from squad_fleet.fleet.settings import FleetSettings
from squad_fleet.github.linked import LinkedPull
from squad_fleet.github.tracking import TrackedIssue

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
