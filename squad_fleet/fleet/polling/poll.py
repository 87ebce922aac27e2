"""The order of one pass. Our own writes come first, so that the next pass finds nothing new."""

from collections.abc import Callable
from pathlib import Path

from squad_fleet.core.repos import same_repo
from squad_fleet.fleet.delegation.escalation import escalate_cycle
from squad_fleet.fleet.own_squad import OwnSquad
from squad_fleet.fleet.polling import dashboard, waits
from squad_fleet.fleet.polling.delegations import update_parents
from squad_fleet.fleet.polling.report import Delegation, PollReport
from squad_fleet.fleet.polling.survey import FleetMember, PollOrder, survey

# The survey stops a little early, to leave us the requests with which to publish it.
_MARGIN = 0.02


def poll(
    home: OwnSquad, root: Path, fleet: Callable[[], list[FleetMember]] | None, report: PollReport
) -> None:
    """Without `fleet`, only our own repository and the chains that start here are read."""
    github = home.github
    ours: list[Delegation] = []
    with report.noting("Our delegations"):
        ours = update_parents(home, report)
    us = FleetMember(home.repo, home.name)
    reserve = home.settings.rate_reserve
    with github.keeping_reserve(reserve and reserve + _MARGIN):
        turns = PollOrder(github.host.cache_dir, home.repo) if fleet else None
        names = survey(github, [us, *(fleet() if fleet else [])], report, turns)
        waits.trace_waits(github, names.get(home.repo.casefold(), home.repo), ours, names, report)
    _escalate_cycles(home, report)
    # The escalation may be newer than the survey, whether we opened it or another poll did.
    if home.hq and report.cycles and report.issues_of(home.hq) is not None:
        survey(github, [FleetMember(home.hq, "")], report)
    if fleet:
        _publish(home, root, report)


def _escalate_cycles(home: OwnSquad, report: PollReport) -> None:
    shareable = report.shareable(home.settings).cycles
    for cycle in report.cycles:
        with report.noting(f"Escalating {cycle}", private=cycle not in shareable):
            if home.hq:
                escalate_cycle(home.github, home.gate, home.hq, cycle)


def _publish(home: OwnSquad, root: Path, report: PollReport) -> None:
    with report.noting(dashboard.STATUS_FILE):
        dashboard.write_status(home, root, report)
    if home.hq and same_repo(home.hq, home.repo):
        with report.noting("The dashboard"):
            dashboard.write_dashboard(home, report)
