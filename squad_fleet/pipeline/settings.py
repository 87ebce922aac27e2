"""The config's keys for the pipeline."""

from typing import Literal

from pydantic import Field

from squad_fleet.core.data import Settings


class PipelineSettings(Settings):
    companion_docs: bool | None = None
    """Whether code files get a `.md` file beside them. Default: if the repository has such."""
    trusted_bots: list[str] = Field(default_factory=list)
    """Bots whose label counts like a writer's, by exact name, such as `triage-app[bot]`."""
    publish_with: Literal["token", "app"] = "token"
    """With `app`, CI runs on the squad's pull requests without a person's approval."""
