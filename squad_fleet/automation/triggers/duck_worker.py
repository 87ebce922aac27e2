"""The program that runs one query in DuckDB: a request on standard input, rows on standard output.

`duck` starts it by its path. It imports nothing of ours, and gives a failure as one line on
standard error.
"""

import json
import re
import signal
import sys
from pathlib import Path
from typing import Any

import duckdb

_SECONDS_TO_LOAD = 120
_CONFIG: dict[str, Any] = {
    "autoinstall_known_extensions": False,
    "autoload_known_extensions": False,
    "python_enable_replacements": False,
    "memory_limit": "1GB",
    "temp_directory": "",
    "threads": 2,
}
_CSV = "read_csv($file, header = true, skip = 0, delim = ',', quote = '\"', sample_size = -1)"
_JSON = "read_json($file, sample_size = -1)"
_READERS = {".csv": _CSV, ".tsv": _CSV, ".json": _JSON, ".jsonl": _JSON}


def _load_table(database: duckdb.DuckDBPyConnection, name: str, table: dict[str, Any]) -> None:
    create = f"CREATE TABLE {_quoted(name)} AS FROM"
    if table["columns"]:
        reader = "read_json($file, columns = $columns, format = 'array')"
        database.execute(f"{create} {reader}", table)
        return
    reader = _READERS.get(Path(table["file"]).suffix, "read_parquet($file)")
    loaded = database.sql(f"FROM {reader}", params={"file": table["file"]})
    if loaded.limit(1).fetchall():
        database.execute(f"{create} {reader}", {"file": table["file"]})
        return
    # With no rows to go by, every column would be taken for text, which no time compares with.
    untyped = ", ".join(f"NULL AS {_quoted(column)}" for column in loaded.columns)
    database.execute(f"CREATE VIEW {_quoted(name)} AS SELECT {untyped} WHERE false")


def _quoted(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def _explain(error: str) -> str:
    cause = error.partition("\n")[0].rstrip(".!")
    if missing := re.search(r"Table with name (\S+) does not exist", cause):
        return (
            f"there is no table {missing[1]}. Name its data file under [triggers.tables] in "
            ".squad/config.toml, or set `dsn_variable` there to use PostgreSQL"
        )
    if "VARCHAR" in cause or "convert string" in cause:
        return f"{cause}. In a data file, write numbers as 1234.5 and dates as YYYY-MM-DD"
    return cause


def _run_query(request: dict[str, Any]) -> list[Any]:
    # The alarm kills this process whatever DuckDB is doing, even if our parent has died.
    signal.setitimer(signal.ITIMER_REAL, _SECONDS_TO_LOAD)
    database = duckdb.connect(config=_CONFIG)
    database.execute("SET TimeZone = 'UTC'; SET enable_progress_bar = false")
    for name, table in request["tables"].items():
        _load_table(database, name, table)
    database.execute("SET enable_external_access = false; SET lock_configuration = true")
    signal.setitimer(signal.ITIMER_REAL, request["seconds"])
    statements = database.extract_statements(request["query"])
    if [statement.type for statement in statements] != [duckdb.StatementType.SELECT]:
        sys.exit("it must be a single SELECT, which changes nothing")
    database.execute("BEGIN TRANSACTION READ ONLY")
    return database.execute(statements[0]).fetchmany(request["rows"])


if __name__ == "__main__":
    try:
        json.dump(_run_query(json.load(sys.stdin.buffer)), sys.stdout, default=str)
    except duckdb.PermissionException:
        sys.exit("it may not read files. Name the file under [triggers.tables] instead")
    except duckdb.Error as error:
        sys.exit(_explain(str(error)))
