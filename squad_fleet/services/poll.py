"""One pass over everything that is scheduled, for `squad poll`, `squad watch` and the Action."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import partial
from typing import TYPE_CHECKING

from squad_fleet.core.errors import BadInput, SquadError
from squad_fleet.fleet.polling.poll import fleet_members, poll
from squad_fleet.fleet.polling.report import PollReport
from squad_fleet.governance.definitions.reader import definition_paths
from squad_fleet.services import fleet
from squad_fleet.services.context import Context, TrustedContext
from squad_fleet.services.discovery import discovery_for

if TYPE_CHECKING:
    from squad_fleet.jobs.outcome import JobOutcome

PollStep = Callable[[Context, PollReport], Iterable[str]]
"""A part of a poll, which gives a line for each thing that it did."""
ClaimStep = Callable[[TrustedContext, PollReport], Iterable[str]]
"""The part of a watch that takes the work that is meant for this machine."""


def run_poll(
    context: Context,
    *,
    whole_fleet: bool = True,
    orgs: Sequence[str] = (),
    claim: ClaimStep | None = None,
) -> PollReport:
    """Follow our delegations, survey the fleet, and take up whatever can go on.

    Raises only if nothing can be done. A step that fails is among the report's problems, and the
    others still run. The default branch is fetched only by a step that needs it.
    """
    context = context.trusted_if_fetched()
    own, report = fleet.own_squad(context), PollReport()
    with context.github.keeping_reserve(own.settings.rate_reserve):
        try:
            report.public = not own.repository.private
        except BadInput:
            raise
        except SquadError as error:
            report.record_failure(own.repo, error)
        # Routing opens issues, which this same pass should already see.
        _run_steps(context, report, {"Routing": _route_issues})
        searched = [*own.settings.orgs, *orgs]
        members = partial(fleet_members, own, discovery_for(context), searched, report)
        poll(own, context.root, members if whole_fleet else None, report)
        if claim and context.in_repository:
            with report.recording_failures("Machines"):
                report.news += claim(context.trusted(), report)
        # Resuming loads the whole pipeline, which is slow, and of no use to any other poll.
        if context.may_start_work or (context.in_repository and report.delegations):
            from squad_fleet.services.resuming import STEPS

            _run_steps(context, report, STEPS)
        _run_steps(context, report, {"Routines and triggers": _run_automation})
    return report


def for_output(context: Context, report: PollReport) -> PollReport:
    """Return what may be printed of a report. A workflow's log is as public as its repository."""
    return report.shareable(context.config.fleet) if context.in_workflow else report


def outcome_lines(outcomes: Iterable["JobOutcome"], report: PollReport) -> Iterator[str]:
    """Yield a line for each job's outcome, and put each fault among the report's problems."""
    for outcome in outcomes:
        if outcome.fault:
            report.record_failure(outcome.name, outcome.fault)
        else:
            yield str(outcome)


def _run_steps(context: Context, report: PollReport, steps: Mapping[str, PollStep]) -> None:
    for name, step in steps.items():
        with report.recording_failures(name):
            report.news += step(context.trusted_if_fetched(), report)


def _route_issues(context: Context, report: PollReport) -> Iterator[str]:
    for routing in fleet.route_pending(context):
        if routing.outcome == "unknown":
            report.record_failure(routing.issue, SquadError(routing.detail), private=True)
        else:
            yield f"{routing.issue}: {routing.outcome}"


def _run_automation(context: Context, report: PollReport) -> Iterator[str]:
    if context.in_repository and definition_paths(context.files):
        from squad_fleet.services.automation import run_due

        yield from outcome_lines(run_due(context.trusted()), report)
