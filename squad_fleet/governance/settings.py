"""The `[governance]` table of the config."""

from typing import Annotated, Literal

from pydantic import Field, StringConstraints

from squad_fleet.core.models import StrictModel

Level = Literal["auto", "notify", "approve", "confirm"]
VariableName = Annotated[str, StringConstraints(pattern=r"^[A-Za-z_][A-Za-z0-9_]*$")]
SlackId = Annotated[str, StringConstraints(pattern=r"^[UWS][A-Z0-9]{2,}$")]


# Docstrings on these two would change the published schema. This is `[governance.slack]`.
class SlackSettings(StrictModel):  # noqa: D101
    webhooks: dict[str, VariableName] = Field(default_factory=dict)
    """For each `channel` of a policy, the environment variable that holds its incoming webhook."""
    users: dict[str, SlackId] = Field(default_factory=dict)
    """For each name under `notify`, the id of that Slack user or user group."""


# The `[governance]` table itself.
class GovernanceSettings(StrictModel):  # noqa: D101
    squad: str | None = None
    """The squad whose budget and policy govern work that has no squad. Default: all of them."""
    unlisted: Level = "approve"
    """How to treat an outward action that a policy does not list."""
    slack: SlackSettings = Field(default_factory=SlackSettings)
    """Where requests and notices are also sent."""
