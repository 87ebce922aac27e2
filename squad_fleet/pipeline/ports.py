"""What the pipeline needs from the features around it."""

from collections.abc import Sequence
from datetime import datetime
from typing import Protocol

from squad_fleet.pipeline.results import Proposal
from squad_fleet.pipeline.run import Learning, Run


class Memory(Protocol):
    def recall(self, role: str, task: str) -> list[str]:
        """The few entries that bear on the task."""

    def record(self, run: str, when: datetime, learnings: Sequence[Learning]) -> dict[str, str]:
        """The files, by path, that carry these learnings in the pull request."""


class Peers(Protocol):
    def describe(self) -> list[str]:
        """A line for each squad that accepts work."""

    def objection(self, proposal: Proposal) -> str | None:
        """Why this cannot be delegated, if it cannot."""


class Keeper(Protocol):
    """Where a run lives between roles."""

    def save(self, run: Run) -> None: ...

    def before_call(self) -> None:
        """Runs before each model call or long command, and raises if the run must stop."""
