"""Joins the SQL conditions of triggers to their engine and their tables."""

from collections.abc import Callable, Mapping
from functools import cache, partial
from typing import Any

from squad_fleet.automation import overview
from squad_fleet.automation.agent_job import AgentJob, AgentResources
from squad_fleet.automation.catalog import SquadAutomation, automation_named, automations_of
from squad_fleet.automation.firings import Firing, FiringLog
from squad_fleet.automation.profiles import AgentProfile, profile_of
from squad_fleet.automation.scheduler import Scheduler
from squad_fleet.automation.settings import TriggerSettings
from squad_fleet.automation.triggers import sql
from squad_fleet.automation.triggers.duck import DuckDB
from squad_fleet.automation.triggers.events import TriggerEvent
from squad_fleet.automation.triggers.sql import RecordTables
from squad_fleet.core.errors import BadInput, SquadError
from squad_fleet.core.files import MEGABYTE, Folder
from squad_fleet.fleet.polling.delegations import current_delegations
from squad_fleet.fleet.polling.report import PollReport
from squad_fleet.governance.approvals.answers import ApprovedWork
from squad_fleet.governance.definitions.model import Squad
from squad_fleet.governance.definitions.reader import definition_paths
from squad_fleet.jobs.outcome import JobOutcome
from squad_fleet.jobs.pending_change import CheckpointStore
from squad_fleet.jobs.publishing import ResumableGate
from squad_fleet.services import fleet
from squad_fleet.services.context import Context
from squad_fleet.services.governance import gate_for, record_store_for
from squad_fleet.services.squad_agents import mcp_tools
from squad_fleet.services.unattended import delivery_for, head_of, shelf_for

_LARGEST_DATA_FILE = 200 * MEGABYTE


def condition_checker(session: Context, settings: TriggerSettings) -> Callable[[str], bool]:
    host = session.host
    delegations = cache(lambda: _delegations(session))

    def holds(query: str) -> bool:
        own = RecordTables(record_store_for(session), host.clock.now(), delegations).all
        if not (variable := settings.dsn_variable):
            return DuckDB(settings, own, partial(_data_file, session)).holds(query)
        if not (dsn := host.env.get(variable, "").strip()):
            raise BadInput(f"Set {variable} to the DSN of the PostgreSQL database for triggers.")
        host.secrets.add(f"the value of {variable}", dsn)
        sql.require_extra("psycopg", "postgres")
        from squad_fleet.automation.triggers.postgres import PostgreSQL

        return PostgreSQL(dsn, settings.seconds, own).holds(query)

    return holds


def _data_file(session: Context, path: str) -> bytes:
    """From the default branch, or else as an earlier step of the workflow left it."""
    path = path.removeprefix("./")
    for files in (session.files, Folder(session.root)):
        if (data := files.read(path, _LARGEST_DATA_FILE)) is not None:
            return data
    raise BadInput(f"{path}, which [triggers.tables] names, does not exist. Commit or create it.")


def _delegations(session: Context) -> sql.Rows:
    if not session.known_repo:
        return []
    report = PollReport()
    found = current_delegations(fleet.own_squad(session), report)
    if not report.complete:
        raise SquadError("Some delegations cannot be read just now. See `squad poll`.")
    return [
        (str(it.parent), str(it.record.child), it.record.squad, it.state, it.record.deadline)
        for it in found
    ]


# SEAM: Joins routines and triggers to a session.
FIRING_REFS = "refs/squad/firings/"


def run_due(session: Context) -> list[JobOutcome]:
    """For a poll, so only what is on the default branch."""
    head_of(session)
    return _unattended(session).tick() if _jobs(session, session.rules.squads) else []


def fire_on_event(session: Context, name: str, payload: Mapping[str, Any]) -> list[JobOutcome]:
    if not definition_paths(session.files):
        return []
    return _unattended(session).on_event(TriggerEvent.of(name, payload, session.host))


def resume_firings(session: Context, approved: ApprovedWork) -> list[JobOutcome]:
    """All of the squad's unfinished firings, since a request to spend names none of them."""
    return _unattended(session).resume(approved.squad)


def run_by_hand(session: Context, kind: str, name: str | None, *, force: bool) -> list[JobOutcome]:
    """The job of this name, or all that are due."""
    written = session.config.triggers
    head_of(session)
    jobs = _jobs(session, session.rules.latest, kind)
    if not jobs and name is None:
        return []
    scheduler = _scheduler(session, session.rules.latest, _settings(session, written))
    if name is None:
        return scheduler.tick(kind)
    return scheduler.on_command(automation_named(jobs, kind, name), force=force)


def list_definitions(session: Context, kind: str) -> list[overview.Row]:
    """As this clone knows them, so it needs no network."""
    return [overview.definition_row(job) for job in _jobs(session, session.rules.latest, kind)]


def list_with_history(session: Context, kind: str) -> tuple[list[overview.Row], SquadError | None]:
    """With the error, if there is one, that leaves their past and future unknown."""
    try:
        _follow_github(session)
        book = record_store_for(session).read()
    except SquadError as error:
        return list(
            map(overview.unknown_status_row, _jobs(session, session.rules.latest, kind))
        ), error
    jobs = _jobs(session, session.rules.latest, kind)
    return [overview.status_row(book, job, session.host.clock.now()) for job in jobs], None


def sync_triggers(session: Context) -> list[overview.Row]:
    written = session.config.triggers
    _follow_github(session)
    triggers = _jobs(session, session.rules.latest, "trigger")
    enabled = [job for job in automations_of(session.rules.squads) if job.enabled]
    FiringLog(record_store_for(session), session.host).register(enabled)
    holds = condition_checker(session, _settings(session, written))
    return [overview.condition_row(job, holds) for job in triggers]


def _follow_github(session: Context) -> None:
    if session.in_repository and session.known_repo:
        session.use_default_branch()


def _settings(session: Context, written: TriggerSettings) -> TriggerSettings:
    """A person tries out the `[triggers]` of the working tree, if it has any."""
    return written if written.model_fields_set else session.config.triggers


def _jobs(session: Context, squads: list[Squad], kind: str | None = None) -> list[SquadAutomation]:
    for problem in (problem for squad in squads for problem in squad.problems):
        session.host.progress(f"warning: {problem}")
    return [job for job in automations_of(squads) if kind in {None, job.kind}]


def _unattended(session: Context) -> Scheduler:
    head_of(session)
    return _scheduler(session, session.rules.squads, session.config.triggers)


def _scheduler(session: Context, squads: list[Squad], settings: TriggerSettings) -> Scheduler:
    shelf = shelf_for(session, FIRING_REFS)
    timetable = FiringLog(record_store_for(session), session.host)

    def work(job: SquadAutomation, firing: Firing) -> JobOutcome:
        means = _means(session, shelf, job, squads)
        is_open = partial(timetable.is_open, job, firing)
        return AgentJob(job, firing, means, shelf, delivery_for(session), is_open).run()

    return Scheduler(
        automations_of(squads), timetable, shelf, condition_checker(session, settings), work
    )


def _means(
    session: Context, shelf: CheckpointStore, job: SquadAutomation, squads: list[Squad]
) -> AgentResources:
    squad = job.squad
    gate = ResumableGate(gate_for(session, squad.name), {"automation": job.name})

    def profiles() -> list[AgentProfile]:
        files = shelf.store.files(shelf.head)
        return [profile_of(files, squads, squad, it, job.definition.model) for it in job.agents]

    return AgentResources(
        session.workspace,
        gate,
        session.require_model,
        lambda: session.spending(job.kind, squad=squad.name),
        lambda: mcp_tools(session, squad, gate),
        profiles,
    )
