"""What the project's own commands expect to find in a sandbox."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from squad_fleet.sandbox.services import ServiceSpec


@dataclass(frozen=True)
class ProjectEnvironment:
    """What roles and tests get on top of the machine's environment. Set-up gets none of it."""

    path: Sequence[str] = ()
    """The first folders on PATH. `~/` is the sandbox's home; a relative one is in the checkout."""
    env: Mapping[str, str] = field(default_factory=dict)
    """Variables. A leading `~/` in a value is the sandbox's home."""
    services: Sequence[ServiceSpec] = ()
    """The servers that the tests need."""
    last_path: Sequence[str] = ()
    """The last folders on PATH, which hold the tools that only the checks have."""

    def search_path(self, machines: str, home: Path, root: Path) -> str:
        """Build PATH around that of the machine, given the sandbox's home and the checkout."""
        first, last = (
            [str(root / _expand_home(entry, home)) for entry in entries]
            for entries in (self.path, self.last_path)
        )
        return ":".join([*first, machines, *last])

    def variables(self, home: Path) -> dict[str, str]:
        """Return `env`, given the sandbox's home."""
        return {name: _expand_home(value, home) for name, value in self.env.items()}


def _expand_home(value: str, home: Path) -> str:
    return f"{home}{value[1:]}" if value == "~" or value.startswith("~/") else value
