"""The config's keys for the pipeline."""

from typing import Literal

from pydantic import Field

from squad_fleet.github.settings import GitHubSettings

PipelineMode = Literal["auto", "full", "solo"]


# A docstring would become part of the config's schema.
class PipelineSettings(GitHubSettings):  # noqa: D101
    pipeline: PipelineMode = "auto"
    """Who works on a task: three roles if it is small, always all six, or the Developer alone."""
    sign_off: str | None = Field(default=None, pattern=r"^[^<>\r\n]+ <[^<>@\s]+@[^<>\s]+>$")
    """Who signs off the squad's commits, as `Name <address>`. Without it, nobody does."""
    companion_docs: bool | None = None
    """Whether code files get a `.md` file beside them. Default: if the repository has such."""
