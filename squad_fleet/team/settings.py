"""The `[team]` table of the config."""

from pydantic import Field

from squad_fleet.core.models import StrictModel


# Settings of the team's memory. A docstring here would become part of the published schema.
class TeamSettings(StrictModel):  # noqa: D101
    memory_server: str | None = Field(default=None, min_length=1)
    """The `[mcp.<name>]` server that has `search_memory` and `save_memory`, for semantic search."""
