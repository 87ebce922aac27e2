"""What the pipeline needs from the features around it."""

from collections.abc import Sequence
from datetime import datetime
from typing import Protocol

from squad_fleet.pipeline.results import Proposal
from squad_fleet.pipeline.run import RoleLesson


class RoleMemory(Protocol):
    def recall(self, role: str, task: str) -> list[str]:
        """The few entries that bear on the task."""

    def record(self, run: str, when: datetime, learnings: Sequence[RoleLesson]) -> dict[str, str]:
        """The files, by path, that carry these learnings in the pull request."""


class PeerSquads(Protocol):
    def describe(self) -> list[str]:
        """A line for each squad that accepts work."""

    def objection(self, proposal: Proposal) -> str | None:
        """Why this cannot be delegated, if it cannot."""
