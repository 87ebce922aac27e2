"""Joins the SQL conditions of triggers to their engine and their tables."""

from collections.abc import Callable
from functools import cache, partial

from squad_fleet.automation.settings_triggers_settings import TriggerSettings
from squad_fleet.automation.triggers import sql
from squad_fleet.automation.triggers.duck import DuckDB
from squad_fleet.automation.triggers.tables import RecordTables
from squad_fleet.core.errors import BadInput, SquadError
from squad_fleet.core.files import MEGABYTE, Folder
from squad_fleet.fleet.polling.delegations import current_delegations
from squad_fleet.fleet.polling.report import PollReport
from squad_fleet.services import fleet
from squad_fleet.services.context import Context
from squad_fleet.services.governance import record_store_for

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
