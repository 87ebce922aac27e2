"""One tick of everything that happens on a schedule: for `poll`, `watch` and the workflow."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial

from squad_fleet.core.errors import BadInput, SquadError
from squad_fleet.fleet.polling.poll import poll
from squad_fleet.fleet.polling.report import PollReport
from squad_fleet.fleet.polling.survey import fleet_members
from squad_fleet.governance.definitions.reader import definition_paths
from squad_fleet.services import fleet
from squad_fleet.services.context import Context
from squad_fleet.services.discovery import discovery_for

PollStep = Callable[[Context, PollReport], Iterable[str]]
"""Gives a line for each thing that it did. If it fails, the other steps still run."""


def _route(session: Context, report: PollReport) -> Iterator[str]:
    for routing in fleet.route_pending(session):
        if routing.outcome == "unknown":
            report.failed(routing.issue, SquadError(routing.detail), private=True)
        else:
            yield f"{routing.issue}: {routing.outcome}"


def _pick_up(session: Context, report: PollReport) -> Iterator[str]:
    if session.works_here or session.host.env.get("GITHUB_ACTIONS"):
        from squad_fleet.services.polling.steps import recover_issues

        yield from recover_issues(session, report)


def _start_tasks(session: Context, report: PollReport) -> Iterator[str]:
    if session.host.env.get("GITHUB_ACTIONS") and not session.works_here:
        from squad_fleet.services.polling.steps import start_tasks

        yield from start_tasks(session, report)


def _wake_parents(session: Context, report: PollReport) -> Iterator[str]:
    if session.in_repository and report.delegations:
        from squad_fleet.services.polling.steps import resume_parents

        yield from resume_parents(session, report)


def _resume_approved(session: Context, report: PollReport) -> Iterator[str]:
    is_unattended = session.works_here or session.host.env.get("GITHUB_ACTIONS")
    if is_unattended and definition_paths(session.files):
        from squad_fleet.services.polling.steps import resume_approved

        yield from resume_approved(session, report)


def _automate(session: Context, report: PollReport) -> Iterator[str]:
    if session.in_repository and definition_paths(session.files):
        from squad_fleet.services.automation import run_due
        from squad_fleet.services.unattended import as_news

        yield from as_news(run_due(session), report)


BEFORE: dict[str, PollStep] = {
    "Routing": _route,
}
"""Steps that open issues which the same pass should already see."""

AFTER: dict[str, PollStep] = {
    "Lost work": _pick_up,
    "Tasks": _start_tasks,
    "Parked issues": _wake_parents,
    "Approvals": _resume_approved,
    "Routines and triggers": _automate,
}
"""Steps that act on what the pass found."""


def run_poll(
    session: Context,
    *,
    whole_fleet: bool = True,
    orgs: Sequence[str] = (),
    claim: PollStep | None = None,
) -> PollReport:
    """Raises only if nothing can be done; whatever else fails is among the report's problems.

    `claim` takes the work that is meant for this machine.
    """
    home, report = fleet.own_squad(session), PollReport()
    with session.github.keeping_reserve(home.settings.rate_reserve):
        try:
            report.public = not home.facts.private
        except BadInput:
            raise
        except SquadError as error:
            report.failed(home.repo, error)
        _run(BEFORE, session, report)
        listed = partial(
            fleet_members, home, discovery_for(session), [*home.settings.orgs, *orgs], report
        )
        poll(home, session.root, listed if whole_fleet else None, report)
        _run(({"Machines": claim} if claim else {}) | AFTER, session, report)
    return report


def for_output(session: Context, report: PollReport) -> PollReport:
    """The log of a workflow is as public as its repository; a terminal is not."""
    if session.host.env.get("GITHUB_ACTIONS"):
        return report.shareable(session.config.fleet)
    return report


def _run(steps: dict[str, PollStep], session: Context, report: PollReport) -> None:
    for name, step in steps.items():
        with report.noting(name):
            report.news += step(session, report)
