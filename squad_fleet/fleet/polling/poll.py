"""The order of one pass. Our own writes come first, so that the next pass finds nothing new."""

from collections.abc import Callable
from pathlib import Path

from squad_fleet.fleet.delegation.escalation import escalate_cycle
from squad_fleet.fleet.own_squad import OwnSquad
from squad_fleet.fleet.polling import dashboard, waits
from squad_fleet.fleet.polling.delegations import update_parents
from squad_fleet.fleet.polling.report import Delegation, PollReport
from squad_fleet.fleet.polling.survey import FleetMember, PollOrder, survey

# The survey stops a little early, to leave us the requests with which to publish it.
_RESERVE_MARGIN = 0.02


def poll(
    own: OwnSquad, root: Path, fleet: Callable[[], list[FleetMember]] | None, report: PollReport
) -> None:
    """Update our delegations, survey the fleet, escalate cycles and publish, filling in `report`.

    Without `fleet`, only our own repository and the chains that start here are read.
    """
    github = own.github
    ours: list[Delegation] = []
    with report.recording_failures("Our delegations"):
        ours = update_parents(own, report)
    us = FleetMember(own.repo, own.name)
    reserve = own.settings.rate_reserve
    with github.keeping_reserve(reserve and reserve + _RESERVE_MARGIN):
        poll_order = PollOrder(github.host.cache_dir, own.repo) if fleet else None
        names = survey(github, [us, *(fleet() if fleet else [])], report, poll_order)
        waits.trace_waits(github, names.get(own.repo.casefold(), own.repo), ours, names, report)
    _escalate_cycles(own, report)
    # The escalation may be newer than the survey, whether we opened it or another poll did.
    if own.hq and report.cycles and report.issues_of(own.hq) is not None:
        survey(github, [FleetMember(own.hq, "")], report)
    if fleet:
        dashboard.publish(own, root, report)


def _escalate_cycles(own: OwnSquad, report: PollReport) -> None:
    shareable = report.shareable(own.settings).cycles
    for cycle in report.cycles:
        with report.recording_failures(f"Escalating {cycle}", private=cycle not in shareable):
            if own.hq:
                escalate_cycle(own.github, own.gate, own.hq, cycle)
