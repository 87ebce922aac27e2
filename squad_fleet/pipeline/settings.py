"""The config's keys for the pipeline."""

import re
from typing import Annotated, Literal

from pydantic import field_validator

from squad_fleet.core.models import ANY_CASE
from squad_fleet.github.settings import GitHubSettings

PipelineMode = Literal["auto", "full", "solo"]


# A docstring would become part of the config's schema.
class PipelineSettings(GitHubSettings):  # noqa: D101
    pipeline: Annotated[PipelineMode, ANY_CASE] = "auto"
    """Who works on a task: three roles if it is small, always all six, or the Developer alone."""
    sign_off: str | None = None
    """Who signs off the squad's commits, as `Name <address>`. Without it, nobody does."""
    companion_docs: bool | None = None
    """Whether code files get a `.md` file beside them. Default: if the repository has such."""

    @field_validator("sign_off")
    @classmethod
    def _require_name_and_address(cls, value: str | None) -> str | None:
        if value is not None and not re.fullmatch(r"[^<>\r\n]+ <[^<>@\s]+@[^<>\s]+>", value):
            raise ValueError('name who gives it, as "Name <address@example.com>"')
        return value
