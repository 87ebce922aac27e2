"""One tick of everything that happens on a schedule: for `poll`, `watch` and the workflow."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial

from squad_fleet.core.errors import BadInput, SquadError
from squad_fleet.fleet.polling.poll import poll
from squad_fleet.fleet.polling.report import PollReport
from squad_fleet.fleet.polling.survey import fleet_members
from squad_fleet.governance.definitions.reader import definition_paths
from squad_fleet.services import fleet
from squad_fleet.services.context import Context, TrustedContext
from squad_fleet.services.discovery import discovery_for

PollStep = Callable[[Context, PollReport], Iterable[str]]
"""Gives a line for each thing that it did. If it fails, the other steps still run."""
ClaimStep = Callable[[TrustedContext, PollReport], Iterable[str]]


def _route(context: Context, report: PollReport) -> Iterator[str]:
    for routing in fleet.route_pending(context):
        if routing.outcome == "unknown":
            report.failed(routing.issue, SquadError(routing.detail), private=True)
        else:
            yield f"{routing.issue}: {routing.outcome}"


def _pick_up(context: Context, report: PollReport) -> Iterator[str]:
    if context.may_start_work:
        from squad_fleet.services.polling.steps import recover_issues

        yield from recover_issues(context, report)


def _start_tasks(context: Context, report: PollReport) -> Iterator[str]:
    if context.in_workflow and not context.works_here:
        from squad_fleet.services.polling.steps import start_tasks

        yield from start_tasks(context.trusted(), report)


def _wake_parents(context: Context, report: PollReport) -> Iterator[str]:
    if context.in_repository and report.delegations:
        from squad_fleet.services.polling.steps import resume_parents

        yield from resume_parents(context, report)


def _resume_approved(context: Context, report: PollReport) -> Iterator[str]:
    if context.may_start_work and definition_paths(context.files):
        from squad_fleet.services.polling.steps import resume_approved

        yield from resume_approved(context, report)


def _automate(context: Context, report: PollReport) -> Iterator[str]:
    if context.in_repository and definition_paths(context.files):
        from squad_fleet.services.automation import run_due
        from squad_fleet.services.unattended import as_news

        yield from as_news(run_due(context.trusted()), report)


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
    context: Context,
    *,
    whole_fleet: bool = True,
    orgs: Sequence[str] = (),
    claim: ClaimStep | None = None,
) -> PollReport:
    """Raises only if nothing can be done; whatever else fails is among the report's problems.

    `claim` takes the work that is meant for this machine.
    """
    home, report = fleet.own_squad(context), PollReport()
    with context.github.keeping_reserve(home.settings.rate_reserve):
        try:
            report.public = not home.repository.private
        except BadInput:
            raise
        except SquadError as error:
            report.failed(home.repo, error)
        _run(BEFORE, context, report)
        listed = partial(
            fleet_members, home, discovery_for(context), [*home.settings.orgs, *orgs], report
        )
        poll(home, context.root, listed if whole_fleet else None, report)
        if claim and context.in_repository:
            with report.recording_failures("Machines"):
                # The later steps keep this context: a watch runs on while its clone falls behind.
                context = context.trusted()
                report.news += claim(context, report)
        _run(AFTER, context, report)
    return report


def for_output(context: Context, report: PollReport) -> PollReport:
    """The log of a workflow is as public as its repository; a terminal is not."""
    if context.in_workflow:
        return report.shareable(context.config.fleet)
    return report


def _run(steps: dict[str, PollStep], context: Context, report: PollReport) -> None:
    for name, step in steps.items():
        with report.recording_failures(name):
            report.news += step(context, report)
