"""The settings that decide whom we believe, and as whom we write."""

from typing import Literal

from pydantic import Field

from squad_fleet.core.models import StrictModel


# Top-level keys of the config. A docstring here would change the published schema.
class GitHubSettings(StrictModel):  # noqa: D101
    trusted_bots: list[str] = Field(default_factory=list)
    """Bots that count like a person with write access, by exact name, such as `my-app[bot]`."""
    publish_with: Literal["token", "app"] = "token"
    """With `app`, CI runs on the squad's pull requests without a person's approval."""
