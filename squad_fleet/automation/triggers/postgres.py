"""The PostgreSQL engine for SQL conditions. Importing it needs the `postgres` extra."""

import math
import re
from collections.abc import Mapping
from contextlib import closing
from dataclasses import dataclass, field
from typing import Any

import psycopg
from psycopg.sql import SQL, Composable, Identifier, Literal
from pydantic_core import to_json

from squad_fleet.automation.triggers import sql

# These reach past a read-only transaction, or could undo the change of role.
_FORBIDDEN = re.compile(
    r"\b(set_config|query_to_xml\w*|ts_stat|ts_rewrite|dblink\w*|lo_(?:import|export)"
    r"|pg_(?:read_\w*file|stat_file|ls_\w+|terminate_backend|cancel_backend))\b|\b(u&)\"",
    re.IGNORECASE,
)
_FINAL_SEMICOLON = re.compile(r";\s*(?:--.*\s*)?\Z")
_SECONDS_TO_CONNECT = 10


@dataclass(frozen=True)
class PostgreSQL:
    """Evaluates conditions in a read-only transaction that is never committed."""

    dsn: str = field(repr=False)
    seconds: float
    record_tables: Mapping[str, sql.SqlTable]

    def holds(self, query: str) -> bool:
        """Run the query, and return whether any row is true."""
        if found := _FORBIDDEN.search(query):
            raise sql.cannot_run(f"it may not use {found[1] or found[2]}")
        try:
            with closing(self._connect()) as connection:
                self._restrict(connection)
                # A cursor takes only one statement, and only a SELECT.
                with connection.cursor("condition") as cursor:
                    cursor.execute(self._with_record_tables(connection, query))
                    return sql.any_row_is_true(cursor.fetchmany(sql.MAX_ROWS + 1))
        except psycopg.errors.QueryCanceled as error:
            raise sql.too_slow(self.seconds) from error
        except psycopg.Error as error:
            raise sql.cannot_run(str(error)) from error

    def _connect(self) -> psycopg.Connection[Any]:
        try:
            return psycopg.connect(self.dsn, connect_timeout=_SECONDS_TO_CONNECT)
        except psycopg.ProgrammingError:  # its message quotes the DSN
            raise sql.cannot_run(
                "the DSN is not valid. Write it as postgresql://host/name"
            ) from None

    def _restrict(self, connection: psycopg.Connection[Any]) -> None:
        """Make the transaction read-only, limit its time, and give up a superuser's rights."""
        connection.read_only = True
        limit = Literal(math.ceil(self.seconds * 1000))
        connection.execute(SQL("SET LOCAL statement_timeout = {}").format(limit))
        connection.execute("SET LOCAL TimeZone = 'UTC'")
        if connection.info.parameter_status("is_superuser") == "on":
            # With row security off, a policy that would hide rows is an error instead.
            connection.execute("SET LOCAL row_security = off; SET LOCAL ROLE pg_read_all_data")

    def _with_record_tables(self, connection: psycopg.Connection[Any], query: str) -> bytes:
        """Wrap the query so that our tables stand in for those that the database lacks."""
        missing = [
            _table_expression(name, table)
            for name, table in sql.tables_named_in(query, self.record_tables).items()
            if connection.execute("SELECT to_regclass(%s)", [name]).fetchone() == (None,)
        ]
        if not missing:
            return query.encode()
        tables = SQL(", ").join(missing).as_string(connection)
        inner = _FINAL_SEMICOLON.sub("", query)
        return f"WITH {tables} SELECT * FROM ({inner}\n) AS condition".encode()


def _table_expression(name: str, table: sql.SqlTable) -> Composable:
    columns = (SQL("{} {}").format(Identifier(n), SQL(kind)) for n, kind in table.columns.items())
    return SQL("{} AS (SELECT * FROM json_to_recordset({}) AS own ({}))").format(
        Identifier(name), Literal(to_json(table.records()).decode()), SQL(", ").join(columns)
    )
