"""Evaluates a condition in DuckDB, in a process that has no secrets and can be killed."""

import json
import signal
import subprocess
import sys
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from pydantic_core import to_json

from squad_fleet.automation.settings_triggers_settings import TriggerSettings
from squad_fleet.automation.triggers import sheets, sql
from squad_fleet.core.files import decode

_WORKER = Path(__file__).with_name("duck_worker.py")


@dataclass(frozen=True)
class DuckDB:
    settings: TriggerSettings
    own: Mapping[str, sql.SqlTable]
    read: Callable[[str], bytes]
    """The content of a data file."""

    def holds(self, query: str) -> bool:
        sql.require_extra("duckdb", "triggers")
        with TemporaryDirectory() as folder:
            order = {
                "query": query,
                "seconds": self.settings.seconds,
                "rows": sql.MAX_ROWS + 1,
                "tables": self._lay_out(query, Path(folder)),
            }
            command = [sys.executable, "-I", str(_WORKER)]
            done = subprocess.run(
                command, input=to_json(order), capture_output=True, env={}, cwd=folder
            )
        if done.returncode == -signal.SIGALRM:
            raise sql.too_slow(self.settings.seconds)
        if done.returncode:
            raise sql.cannot_run(done.stderr.decode(errors="replace") or "DuckDB was killed")
        return sql.any_row_is_true(json.loads(done.stdout))

    def _lay_out(self, query: str, folder: Path) -> dict[str, dict[str, object]]:
        """A data file replaces our table of the same name."""
        files = {name.lower(): path for name, path in self.settings.tables.items()}
        sources: dict[str, sql.SqlTable | str] = {**self.own, **files}
        tables: dict[str, dict[str, object]] = {}
        for name, source in sql.tables_named_in(query, sources).items():
            if isinstance(source, str):
                file, columns = name + Path(source).suffix.lower(), None
                (folder / file).write_bytes(self._content(source, query))
            else:
                file, columns = f"{name}.json", dict(source.columns)
                (folder / file).write_bytes(to_json(source.records()))
            tables[name] = {"file": file, "columns": columns}
        return tables

    def _content(self, path: str, query: str) -> bytes:
        data, kind = self.read(path), Path(path).suffix.lower()
        if kind == ".parquet":
            return data
        text = decode(data, path)
        return (sheets.tidy_sheet(text, path, query) if kind in {".csv", ".tsv"} else text).encode()
