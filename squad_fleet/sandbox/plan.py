"""What a sandbox shows, independent of the program that enforces it."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from squad_fleet.core.errors import SquadError


class SandboxUnavailable(SquadError):
    """No sandbox, no run."""


@dataclass(frozen=True)
class Mount:
    source: Path
    target: Path
    writable: bool = False


@dataclass(frozen=True)
class SandboxPlan:
    mounts: Sequence[Mount]
    env: Mapping[str, str]
    cwd: Path
    network: bool
    folder: Path
    """The workspace's. A mount from below it is ours to change; any other is the user's."""
    devices: Sequence[Path] = ()
    """Those of this machine that commands may use, such as a GPU's."""

    def nested(self) -> Iterator[tuple[Mount, Mount | None]]:
        """Each mount, outermost first, with the mount of ours that it lies directly in."""
        placed: dict[tuple[str, ...], Mount] = {}
        for mount in sorted(self.mounts, key=lambda mount: len(mount.target.parts)):
            parts = mount.target.parts
            above = (placed.get(parts[:depth]) for depth in reversed(range(len(parts))))
            outer = next(filter(None, above), None)
            yield mount, outer if outer and outer.source.is_relative_to(self.folder) else None
            placed[parts] = mount


@dataclass(frozen=True)
class SandboxLaunch:
    """Start this, with no other environment, to get a sandboxed process."""

    argv: list[str]
    env: dict[str, str] = field(repr=False)
    cwd: Path
