"""What commands in the sandbox may use."""

from pydantic import Field

from squad_fleet.core.data import Settings


class SandboxSettings(Settings):
    network: bool = False
    """Opens the network to the roles and the tests. Installing dependencies always has it."""
    command_minutes: float = Field(default=10, gt=0)
    """How long one command of a role may take."""
    mounts: list[str] = Field(default=[])
    """More folders of this machine that the sandbox may read, such as `~/sdk`."""
    dependency_folders: list[str] = Field(default=[])
    """Names of more ignored folders that hold dependencies, like `.venv` and `node_modules`."""
    sandbox_env: dict[str, str] = Field(default={})
    """More environment variables for the sandbox. The roles can read them, so no secrets."""
