"""How one piece of unattended work ended, or why it has not."""

from dataclasses import dataclass
from typing import Literal, Self

from squad_fleet.core.errors import LimitReached, SquadError, Unfinished
from squad_fleet.core.escape import one_line
from squad_fleet.core.gate import Denied
from squad_fleet.core.secrets import SecretFound
from squad_fleet.jobs.lease import NothingToDo
from squad_fleet.jobs.runner import TooManyCrashes

JobState = Literal["done", "failed", "denied", "waiting", "skipped"]
FINAL_STATES = {"done", "failed", "denied"}
_STATE_AFTER: list[tuple[type[SquadError], JobState]] = [
    (NothingToDo, "skipped"),
    (Denied, "denied"),
    (SecretFound, "failed"),
]


@dataclass(frozen=True)
class JobOutcome:
    """The result of one attempt at a routine, a trigger or a machine task."""

    name: str
    state: JobState
    detail: str = ""
    url: str = ""
    """The pull request, or the name of the local branch."""
    error: SquadError | None = None

    @classmethod
    def stopped_by(cls, name: str, error: SquadError) -> Self:
        """Describe work that an error stopped. It waits if another run could get past that."""
        if isinstance(error, TooManyCrashes):  # a poll would take up waiting work again
            return cls(name, "failed", str(error), error=SquadError(str(error)))
        state = next((state for kind, state in _STATE_AFTER if isinstance(error, kind)), None)
        return cls(name, state or "waiting", str(error), error=error)

    @property
    def fault(self) -> SquadError | None:
        """The error, unless it only shows a policy or a lease at work."""
        expected = isinstance(self.error, Unfinished | LimitReached | Denied)
        return None if expected or self.state == "skipped" else self.error

    def as_json(self) -> dict[str, str]:
        """Return the fields that `--json` shows."""
        return {"name": self.name, "state": self.state, "detail": self.detail, "url": self.url}

    def __str__(self) -> str:
        return one_line(f"{self.name}: {self.state}. {self.detail} {self.url}")
