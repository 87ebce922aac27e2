"""Joins routines and triggers to a session."""

from collections.abc import Mapping
from functools import partial
from typing import Any

from squad_fleet.automation import overview
from squad_fleet.automation.agent_job import Means, Shift
from squad_fleet.automation.catalog import Job, job_named, jobs_of
from squad_fleet.automation.firings import Firing
from squad_fleet.automation.profiles import Profile, profile_of
from squad_fleet.automation.scheduler import Scheduler
from squad_fleet.automation.settings_triggers_settings import TriggerSettings
from squad_fleet.automation.timetable import Timetable
from squad_fleet.automation.triggers.events import Event
from squad_fleet.core.errors import SquadError
from squad_fleet.governance.approvals.answers import Resume
from squad_fleet.governance.definitions.model import Squad
from squad_fleet.governance.definitions.reader import definition_paths
from squad_fleet.jobs.outcome import Outcome
from squad_fleet.jobs.pending_change import Shelf
from squad_fleet.jobs.publishing import Resumable
from squad_fleet.services.conditions import conditions
from squad_fleet.services.context import Session
from squad_fleet.services.governance import gate_for, journal_for
from squad_fleet.services.squad_agents import mcp_tools
from squad_fleet.services.unattended import delivery_for, head_of, shelf_for

FIRING_REFS = "refs/squad/firings/"


def run_due(session: Session) -> list[Outcome]:
    """For a poll, so only what is on the default branch."""
    head_of(session)
    return _unattended(session).tick() if _jobs(session, session.rules.squads) else []


def on_event(session: Session, name: str, payload: Mapping[str, Any]) -> list[Outcome]:
    if not definition_paths(session.files):
        return []
    return _unattended(session).on_event(Event.of(name, payload, session.host))


def resume(session: Session, approved: Resume) -> list[Outcome]:
    """All of the squad's unfinished firings, since a request to spend names none of them."""
    return _unattended(session).resume(approved.squad)


def run_by_hand(session: Session, kind: str, name: str | None, *, force: bool) -> list[Outcome]:
    """The job of this name, or all that are due."""
    written = session.config.triggers
    head_of(session)
    jobs = _jobs(session, session.rules.latest, kind)
    if not jobs and name is None:
        return []
    scheduler = _scheduler(session, session.rules.latest, _settings(session, written))
    if name is None:
        return scheduler.tick(kind)
    return scheduler.on_command(job_named(jobs, kind, name), force=force)


def definitions(session: Session, kind: str) -> list[overview.Row]:
    """As this clone knows them, so it needs no network."""
    return [overview.definition(job) for job in _jobs(session, session.rules.latest, kind)]


def standings(session: Session, kind: str) -> tuple[list[overview.Row], SquadError | None]:
    """With the error, if there is one, that leaves their past and future unknown."""
    try:
        _follow_github(session)
        book = journal_for(session).read()
    except SquadError as error:
        return list(map(overview.unknown, _jobs(session, session.rules.latest, kind))), error
    jobs = _jobs(session, session.rules.latest, kind)
    return [overview.standing(book, job, session.host.clock.now()) for job in jobs], None


def sync(session: Session) -> list[overview.Row]:
    written = session.config.triggers
    _follow_github(session)
    triggers = _jobs(session, session.rules.latest, "trigger")
    enabled = [job for job in jobs_of(session.rules.squads) if job.enabled]
    Timetable(journal_for(session), session.host).register(enabled)
    holds = conditions(session, _settings(session, written))
    return [overview.tried(job, holds) for job in triggers]


def _follow_github(session: Session) -> None:
    if session.in_repository and session.known_repo:
        session.use_default_branch()


def _settings(session: Session, written: TriggerSettings) -> TriggerSettings:
    """A person tries out the `[triggers]` of the working tree, if it has any."""
    return written if written.model_fields_set else session.config.triggers


def _jobs(session: Session, squads: list[Squad], kind: str | None = None) -> list[Job]:
    for problem in (problem for squad in squads for problem in squad.problems):
        session.host.progress(f"warning: {problem}")
    return [job for job in jobs_of(squads) if kind in {None, job.kind}]


def _unattended(session: Session) -> Scheduler:
    head_of(session)
    return _scheduler(session, session.rules.squads, session.config.triggers)


def _scheduler(session: Session, squads: list[Squad], settings: TriggerSettings) -> Scheduler:
    shelf = shelf_for(session, FIRING_REFS)
    timetable = Timetable(journal_for(session), session.host)

    def work(job: Job, firing: Firing) -> Outcome:
        means = _means(session, shelf, job, squads)
        is_open = partial(timetable.is_open, job, firing)
        return Shift(job, firing, means, shelf, delivery_for(session), is_open).run()

    return Scheduler(jobs_of(squads), timetable, shelf, conditions(session, settings), work)


def _means(session: Session, shelf: Shelf, job: Job, squads: list[Squad]) -> Means:
    squad = job.squad
    gate = Resumable(gate_for(session, squad.name), {"automation": job.name})

    def profiles() -> list[Profile]:
        files = shelf.store.files(shelf.head)
        return [profile_of(files, squads, squad, it, job.definition.model) for it in job.agents]

    return Means(
        session.workspace,
        gate,
        session.require_model,
        lambda: session.spending(job.kind, squad=squad.name),
        lambda: mcp_tools(session, squad, gate),
        profiles,
    )
