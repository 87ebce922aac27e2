"""The `[triggers]` table of the config."""

from typing import Annotated

from pydantic import Field, StringConstraints

from squad_fleet.core.models import StrictModel
from squad_fleet.governance.settings import VariableName

DataFile = Annotated[str, StringConstraints(pattern=r"\.(?:[cC][sS][vV]|tsv|jsonl?|parquet)$")]


class TriggerSettings(StrictModel):
    seconds: float = Field(default=10, gt=0, le=600)
    """How long one SQL condition may take."""
    tables: dict[VariableName, DataFile] = Field(default_factory=dict)
    """For each table of your own in DuckDB, its CSV, TSV, JSON, JSON Lines or Parquet file."""
    dsn_variable: VariableName | None = None
    """The environment variable that holds a PostgreSQL DSN. With it, conditions run there."""
