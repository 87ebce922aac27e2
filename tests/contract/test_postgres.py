"""Trigger conditions on a real PostgreSQL, which the test starts on a socket of its own."""

import os
import subprocess
import tempfile
import time

import pytest

from tests.support import conditions
from tests.support.conditions import REFUSALS, VERDICTS, with_conditions
from tests.support.corpus import for_each_corpus
from tests.support.repos import make_repo
from tests.support.tools import program

pytestmark = pytest.mark.contract

NOBODY = 65534
CONFIG = "[triggers]\ndsn_variable = 'TRIGGERS_DSN'\nseconds = 1\n"


@pytest.fixture(scope="module")
def server():
    """The folder of a running server's socket. PostgreSQL refuses to run as root."""
    with tempfile.TemporaryDirectory(dir="/tmp") as folder:
        process = {"env": {}, "cwd": folder, "stdout": subprocess.DEVNULL}
        if os.geteuid() == 0:
            os.chown(folder, NOBODY, NOBODY)
            process |= {"user": NOBODY, "group": NOBODY, "extra_groups": []}
        options = ["--username=postgres", "--auth=trust", "--encoding=UTF8", "--no-sync"]
        subprocess.run([program("initdb"), *options, "data"], check=True, **process)
        command = [program("postgres"), "-D", "data", "-k", folder, "-h", ""]
        with subprocess.Popen(command, **process) as postgres:
            try:
                while subprocess.run([program("pg_isready"), "-h", folder], **process).returncode:
                    assert postgres.poll() is None, "PostgreSQL did not start"
                    time.sleep(0.1)
                yield folder
            finally:
                postgres.terminate()


@pytest.fixture
def database(server, squad):
    """A connection to an empty database, whose DSN is in `squad.env`."""
    import psycopg

    squad.env["TRIGGERS_DSN"] = f"host={server} user=postgres dbname=postgres"
    with psycopg.connect(squad.env["TRIGGERS_DSN"], autocommit=True) as connection:
        connection.execute("DROP SCHEMA public CASCADE; CREATE SCHEMA public")
        yield connection


def test_conditions_only_read_their_tables_and_end_in_time(squad, database):
    database.execute(
        """CREATE TABLE tickets AS SELECT 'Down' AS title, true AS urgent, now() AS opened_at;
        CREATE FUNCTION wipe() RETURNS bool SECURITY DEFINER LANGUAGE sql
            AS 'DELETE FROM tickets RETURNING true';
        CREATE FUNCTION peek() RETURNS text LANGUAGE sql AS $$SELECT pg_read_file('PG_VERSION')$$"""
    )
    refusals = REFUSALS | {
        "SELECT wipe()": "read-only transaction",
        "WITH gone AS (DELETE FROM tickets RETURNING 1) SELECT true": "cannot run",
        "SELECT true; COMMIT; DELETE FROM tickets": "multiple commands",
        "SELECT pg_read_file('PG_VERSION') > ''": "may not use pg_read_file",
        "SELECT peek() > ''": "permission denied",
    }
    make_repo(squad.cwd, with_conditions([*refusals, *VERDICTS], CONFIG))

    conditions.check(squad, VERDICTS, refusals)

    assert database.execute("SELECT count(*) FROM tickets").fetchone() == (1,)


@pytest.mark.parametrize(("dsn", "cause"), [("", "Set TRIGGERS_DSN"), ("hunter2", "not valid")])
def test_a_missing_or_broken_dsn_is_named_but_not_shown(squad, dsn, cause):
    make_repo(squad.cwd, with_conditions(["SELECT true"], CONFIG))

    ran = squad("trigger", "fire", env={"TRIGGERS_DSN": dsn})

    assert (ran.status, cause in ran.stderr, "hunter2" in ran.stderr) == (2, True, False)


@for_each_corpus()
def test_the_published_examples_work_unchanged(squad, database, model, corpus):
    database.execute(
        """CREATE TABLE news_feed AS SELECT true AS competitor_mentioned, now() AS created_at;
        CREATE TABLE latest_metrics AS SELECT 'daily_cost_usd' AS name, 120.5 AS value"""
    )
    make_repo(squad.cwd, conditions.published_examples(corpus) | {".squad/config.toml": CONFIG})

    conditions.check_published_examples(squad, model)
