"""The `[triggers]` and `[machines]` tables of the config."""

from typing import Annotated

from pydantic import Field, StringConstraints

from squad_fleet.core.models import StrictModel
from squad_fleet.governance.settings import VariableName

MAX_MINUTES = 7 * 24 * 60
DataFile = Annotated[str, StringConstraints(pattern=r"\.(?:[cC][sS][vV]|tsv|jsonl?|parquet)$")]


# The `[triggers]` table. A docstring here would become part of the published schema.
class TriggerSettings(StrictModel):  # noqa: D101
    seconds: float = Field(default=10, gt=0, le=600)
    """How long one SQL condition may take."""
    tables: dict[VariableName, DataFile] = Field(default_factory=dict)
    """For each table of your own in DuckDB, its CSV, TSV, JSON, JSON Lines or Parquet file."""
    dsn_variable: VariableName | None = None
    """The environment variable that holds a PostgreSQL DSN. With it, conditions run there."""


# The `[machines]` table, likewise.
class MachineSettings(StrictModel):  # noqa: D101
    allow: list[str] = Field(default=[])
    """The commands that a task may run, such as `python scripts/*`. With none, no task runs."""
    minutes: float = Field(default=60, gt=0, le=MAX_MINUTES)
    """How long a task may take, unless it has `timeout_override_min`."""
    memory_gb: float = Field(default=16, gt=0)
    """For each process of a task that does not ask for its own amount."""
    cpu_cores: int = Field(default=4, gt=0)
    """A task gets the processor time of this many cores, unless it asks for its own number."""
    file_gb: float = Field(default=100, gt=0)
    """The largest file that a task may write."""
    ignore_needs: list[str] = Field(default=["triage", "review", "info", "repro", "design"])
    """`needs:*` labels that are about people, not machines."""
