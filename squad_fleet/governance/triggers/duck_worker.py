"""The program that runs one condition: an order on standard input, rows on standard output."""

import codecs
import csv
import io
import json
import signal
import sys
from itertools import dropwhile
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


def _load(database: duckdb.DuckDBPyConnection, name: str, table: dict[str, Any]) -> None:
    create = f"CREATE TABLE {_quoted(name)} AS FROM"
    if table["columns"]:
        reader = "read_json($file, columns = $columns, format = 'array')"
        database.execute(f"{create} {reader}", table)
        return
    file = Path(table["file"])
    reader = _READERS.get(file.suffix, "read_parquet($file)")
    if reader == _CSV:
        _tidy(file)
    elif reader == _JSON:
        file.write_bytes(file.read_bytes().removeprefix(codecs.BOM_UTF8))
    loaded = database.sql(f"FROM {reader}", params={"file": table["file"]})
    if loaded.limit(1).fetchall():
        database.execute(f"{create} {reader}", {"file": table["file"]})
        return
    # With no rows to go by, every column would be taken for text, which no time compares with.
    untyped = ", ".join(f"NULL AS {_quoted(column)}" for column in loaded.columns)
    database.execute(f"CREATE VIEW {_quoted(name)} AS SELECT {untyped} WHERE false")


def _tidy(file: Path) -> None:
    """Without a title, empty rows and stray spaces, which would turn a column into text."""
    text = file.read_text(encoding="utf-8-sig")
    delimiter = max(",;\t|", key=lambda each: sum(each in line for line in text[:9999].split("\n")))
    cells = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=delimiter != "\t")
    rows = [row for row in ([cell.strip() for cell in row] for row in cells) if any(row)]
    width = max((sum(map(bool, row)) for row in rows), default=0)
    rows = list(dropwhile(lambda row: sum(map(bool, row)) < min(width, 2), rows))
    if any(any(row[len(rows[0]) :]) for row in rows):
        sys.exit(f"a row of the table {file.stem} has more cells than its header")
    with file.open("w", encoding="utf-8", newline="") as tidied:
        csv.writer(tidied).writerows((row + [""] * len(rows[0]))[: len(rows[0])] for row in rows)


def _quoted(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def _answer(order: dict[str, Any]) -> list[Any]:
    # The alarm kills this process whatever DuckDB is doing, even if our parent has died.
    signal.setitimer(signal.ITIMER_REAL, _SECONDS_TO_LOAD)
    database = duckdb.connect(config=_CONFIG)
    database.execute("SET TimeZone = 'UTC'; SET enable_progress_bar = false")
    for name, table in order["tables"].items():
        _load(database, name, table)
    database.execute("SET enable_external_access = false; SET lock_configuration = true")
    signal.setitimer(signal.ITIMER_REAL, order["seconds"])
    statements = database.extract_statements(order["query"])
    if [statement.type for statement in statements] != [duckdb.StatementType.SELECT]:
        sys.exit("it must be a single SELECT, which changes nothing")
    database.execute("BEGIN TRANSACTION READ ONLY")
    return database.execute(statements[0]).fetchmany(order["rows"])


if __name__ == "__main__":
    try:
        json.dump(_answer(json.load(sys.stdin.buffer)), sys.stdout, default=str)
    except duckdb.PermissionException:
        sys.exit("it may not read files. Name the file under [triggers.tables] instead")
    except UnicodeDecodeError:
        sys.exit("a data file is not UTF-8 text. Save it as UTF-8")
    except (duckdb.Error, csv.Error) as error:
        sys.exit(str(error))
