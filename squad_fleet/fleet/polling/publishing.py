"""Puts the board where people look: a file in the checkout and, at HQ, one issue."""

from pathlib import Path

from squad_fleet.core.actions import ISSUE_CREATE
from squad_fleet.core.errors import BadInput
from squad_fleet.core.files import write_file
from squad_fleet.core.gate import PolicyAction
from squad_fleet.core.repos import IssueRef
from squad_fleet.fleet.labels import DASHBOARD
from squad_fleet.fleet.own_squad import OwnSquad
from squad_fleet.fleet.polling import urgency
from squad_fleet.fleet.polling.dashboard import dashboard_rows, render_dashboard
from squad_fleet.fleet.polling.report import PollReport
from squad_fleet.github import issues, markers
from squad_fleet.github.markers import MAX_BODY, Marker
from squad_fleet.github.models import Issue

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
            urgency.announce(github, dashboard.ref, issue.ref, redact(issue.title))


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
