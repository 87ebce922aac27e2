"""What the pipeline needs from the team's memory and from the fleet, which it may not import."""

from collections.abc import Sequence
from datetime import datetime
from typing import Protocol

from squad_fleet.pipeline.results import Proposal
from squad_fleet.pipeline.run import RoleLesson


class RoleMemory(Protocol):
    """What the team remembers from earlier tasks."""

    def recall(self, role: str, task: str) -> list[str]:
        """Return the few entries that bear on the task."""

    def record(self, run: str, when: datetime, learnings: Sequence[RoleLesson]) -> dict[str, str]:
        """Return the files, by path, that carry these learnings in the pull request."""


class PeerSquads(Protocol):
    """The other squads to which the Architect may delegate."""

    def describe(self) -> list[str]:
        """Return a line for each squad that accepts work."""

    def objection(self, proposal: Proposal) -> str | None:
        """Return why this cannot be delegated, or None if it can."""
