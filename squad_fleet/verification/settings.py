"""How a project's dependencies are installed and its tests are run."""

from pydantic import Field

from squad_fleet.core.models import StrictModel
from squad_fleet.sandbox.services import ConfiguredServices


# The top-level config keys for set-up and tests. A docstring would change the published schema.
class CheckSettings(StrictModel):  # noqa: D101
    test: str | None = None
    """The shell command that runs the tests. Detected if left out; `""` means there is none."""
    setup: str | None = None
    """The shell command that installs dependencies. Detected if left out; `""` means none."""
    services: ConfiguredServices | None = None
    """The servers that the tests need. Learned from CI if left out; `[]` means none."""
    test_minutes: float = Field(default=15, gt=0)
    """How long one run of the tests may take."""
    setup_minutes: float = Field(default=15, gt=0)
    """How long installing dependencies may take."""
