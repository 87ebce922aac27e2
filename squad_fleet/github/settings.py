"""The settings that decide whom we believe, and as whom we write."""

from typing import Literal

from pydantic import Field

from squad_fleet.core.models import StrictModel


class GitHubSettings(StrictModel):
    trusted_bots: list[str] = Field(default_factory=list)
    """Bots that count like a person with write access, by exact name, such as `my-app[bot]`."""
    publish_with: Literal["token", "app"] = "token"
    """With `app`, CI runs on the squad's pull requests without a person's approval."""
