"""How a project's dependencies are installed and its tests and checks are run."""

from typing import Annotated

from pydantic import BeforeValidator, Field

from squad_fleet.core.models import StrictModel
from squad_fleet.sandbox.services import ConfiguredServices


def _as_list(value: object) -> object:
    """Take one command for a list of it, and drop blank ones."""
    listed = [value] if isinstance(value, str) else value
    if not isinstance(listed, list):
        return listed
    return [each for each in listed if not isinstance(each, str) or each.strip()]


_Commands = Annotated[list[str], BeforeValidator(_as_list, json_schema_input_type=list[str] | str)]


# The top-level config keys for the commands. A docstring would change the published schema.
class CheckSettings(StrictModel):  # noqa: D101
    test: str | None = None
    """The shell command that runs the tests. Detected if left out; `""` means there is none."""
    setup: str | None = None
    """The shell command that installs dependencies. Detected if left out; `""` means none."""
    checks: _Commands | None = None
    """The commands that check lint, format and types. Learned if left out; `[]` means none."""
    services: ConfiguredServices | None = None
    """The servers that the tests need. Learned from CI if left out; `[]` means none."""
    test_minutes: float = Field(default=15, gt=0)
    """How long one run of the tests, or one check, may take."""
    setup_minutes: float = Field(default=15, gt=0)
    """How long installing dependencies may take."""
