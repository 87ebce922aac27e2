"""Which issues HQ sees first, and their one announcement."""

from collections.abc import Iterable

from squad_fleet.core.repos import IssueRef
from squad_fleet.core.templates import render
from squad_fleet.fleet.delegation.envelope import digest
from squad_fleet.fleet.labels import ESCALATION
from squad_fleet.fleet.settings import FleetSettings
from squad_fleet.github import comments
from squad_fleet.github.client import GitHub
from squad_fleet.github.markers import Marker


def is_urgent(labels: Iterable[str], settings: FleetSettings) -> bool:
    urgent = {label.casefold() for label in [ESCALATION, *settings.urgent_labels]}
    return not urgent.isdisjoint(map(str.casefold, labels))


def announce(github: GitHub, dashboard: IssueRef, issue: IssueRef, title: str) -> None:
    """Editing the dashboard notifies nobody, but a comment reaches whoever follows it."""
    text = render("fleet", "urgent", issue=issue, url=github.urls.issue_url(issue), title=title)
    marker = Marker("urgent", digest(str(issue).casefold()))
    comments.upsert(github, dashboard, marker, text, edit=False)
