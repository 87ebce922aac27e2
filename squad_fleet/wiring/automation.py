"""Joins routines and triggers to a session."""

from collections.abc import Callable, Mapping
from functools import cache, partial
from typing import Any

from squad_fleet.core.errors import BadInput, SquadError
from squad_fleet.core.files import MEGABYTE, Folder
from squad_fleet.fleet.polling.following import current_delegations
from squad_fleet.fleet.polling.report import Report
from squad_fleet.governance.approvals.answers import Resume
from squad_fleet.governance.definitions.reader import definition_paths
from squad_fleet.governance.profiles import Profile, profile_of
from squad_fleet.governance.routines import overview
from squad_fleet.governance.routines.firings import Firing
from squad_fleet.governance.routines.jobs import Job, job_named, jobs_of
from squad_fleet.governance.routines.scheduler import Scheduler
from squad_fleet.governance.routines.shift import Means, Shift
from squad_fleet.governance.routines.timetable import Timetable
from squad_fleet.governance.triggers import sql
from squad_fleet.governance.triggers.duck import DuckDB
from squad_fleet.governance.triggers.events import Event
from squad_fleet.governance.triggers.tables import OwnTables
from squad_fleet.governance.unattended.delivery import Resumable
from squad_fleet.governance.unattended.outcome import Outcome
from squad_fleet.governance.unattended.shelf import Shelf
from squad_fleet.wiring import fleet
from squad_fleet.wiring.governance import gate_for, journal_for
from squad_fleet.wiring.session import Session
from squad_fleet.wiring.squads import mcp_tools
from squad_fleet.wiring.unattended import delivery_for, head_of, shelf_for

FIRING_REFS = "refs/squad/firings/"
_LARGEST_DATA_FILE = 200 * MEGABYTE


def run_due(session: Session, kind: str | None = None) -> list[Outcome]:
    return _scheduler(session).tick(kind) if _jobs(session, kind) else []


def run_now(session: Session, kind: str, name: str, *, force: bool) -> list[Outcome]:
    job = job_named(_jobs(session, kind), kind, name)
    return _scheduler(session).on_command(job, force=force)


def on_event(session: Session, name: str, payload: Mapping[str, Any]) -> list[Outcome]:
    if not definition_paths(session.files):
        return []
    return _scheduler(session).on_event(Event.of(name, payload, session.host))


def resume(session: Session, approved: Resume) -> list[Outcome]:
    """All of the squad's unfinished firings, since a request to spend names none of them."""
    return _scheduler(session).resume(approved.squad)


def definitions(session: Session, kind: str) -> list[overview.Row]:
    """As this clone knows them, so it needs no network."""
    return [overview.definition(job) for job in _defined(session, kind)]


def standings(session: Session, kind: str) -> list[overview.Row]:
    jobs, now = _jobs(session, kind), session.host.clock.now()
    book = journal_for(session).read()
    return [overview.standing(book, job, now) for job in jobs]


def sync(session: Session) -> list[overview.Row]:
    triggers, holds = _jobs(session, "trigger"), _conditions(session)
    enabled = [job for job in jobs_of(session.rules.squads) if job.enabled]
    Timetable(journal_for(session), session.host).register(enabled)
    return [overview.tried(job, holds) for job in triggers]


def _jobs(session: Session, kind: str | None) -> list[Job]:
    head_of(session)
    return _defined(session, kind)


def _defined(session: Session, kind: str | None) -> list[Job]:
    for problem in (problem for squad in session.rules.squads for problem in squad.problems):
        session.host.progress(f"warning: {problem}")
    return [job for job in jobs_of(session.rules.squads) if kind in {None, job.kind}]


def _scheduler(session: Session) -> Scheduler:
    shelf = shelf_for(session, FIRING_REFS)
    timetable = Timetable(journal_for(session), session.host)

    def work(job: Job, firing: Firing) -> Outcome:
        means, is_open = _means(session, shelf, job), partial(timetable.is_open, job, firing)
        return Shift(job, firing, means, shelf, delivery_for(session), is_open).run()

    return Scheduler(jobs_of(session.rules.squads), timetable, shelf, _conditions(session), work)


def _means(session: Session, shelf: Shelf, job: Job) -> Means:
    squad = job.squad
    gate = Resumable(gate_for(session, squad.name), {"automation": job.name})

    def profiles() -> list[Profile]:
        files, squads = shelf.store.files(shelf.head), session.rules.squads
        return [profile_of(files, squads, squad, it, job.definition.model) for it in job.agents]

    return Means(
        session.workspace,
        gate,
        session.require_model,
        lambda: session.spending(job.kind, squad=squad.name),
        lambda: mcp_tools(session, squad, gate),
        profiles,
    )


def _conditions(session: Session) -> Callable[[str], bool]:
    settings, host = session.config.triggers, session.host
    delegations = cache(lambda: _delegations(session))

    def holds(query: str) -> bool:
        own = OwnTables(journal_for(session), host.clock.now(), delegations).all
        if not (variable := settings.dsn_variable):
            return DuckDB(settings, own, partial(_data_file, session)).holds(query)
        if not (dsn := host.env.get(variable, "").strip()):
            raise BadInput(f"Set {variable} to the DSN of the PostgreSQL database for triggers.")
        host.secrets.add(f"the value of {variable}", dsn)
        sql.require_extra("psycopg", "postgres")
        from squad_fleet.governance.triggers.postgres import PostgreSQL

        return PostgreSQL(dsn, settings.seconds, own).holds(query)

    return holds


def _data_file(session: Session, path: str) -> bytes:
    """From the default branch, or else as an earlier step of the workflow left it."""
    path = path.removeprefix("./")
    for files in (session.files, Folder(session.root)):
        if (data := files.read(path, _LARGEST_DATA_FILE)) is not None:
            return data
    raise BadInput(f"{path}, which [triggers.tables] names, does not exist. Commit or create it.")


def _delegations(session: Session) -> sql.Rows:
    if not session.known_repo:
        return []
    report = Report()
    found = current_delegations(fleet.home(session), report)
    if not report.complete:
        raise SquadError("Some delegations cannot be read just now. See `squad poll`.")
    return [
        (str(it.parent), str(it.record.child), it.record.squad, it.state, it.record.deadline)
        for it in found
    ]
