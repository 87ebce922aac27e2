"""How one piece of unattended work ended, or why it has not."""

from dataclasses import dataclass
from typing import Literal, Self

from squad_fleet.core.errors import LimitReached, SquadError, Unfinished
from squad_fleet.core.escape import one_line
from squad_fleet.core.gate import Denied
from squad_fleet.core.secrets import SecretFound
from squad_fleet.jobs.lease import LeaseHeld, LeaseLost

JobState = Literal["done", "failed", "denied", "waiting", "skipped"]
FINAL_STATES = {"done", "failed", "denied"}
_STATES: list[tuple[type[SquadError], JobState]] = [
    (LeaseHeld, "skipped"),
    (LeaseLost, "skipped"),
    (Denied, "denied"),
    (SecretFound, "failed"),
]


@dataclass(frozen=True)
class JobOutcome:
    name: str
    state: JobState
    detail: str = ""
    url: str = ""
    """The pull request, or the name of the local branch."""
    error: SquadError | None = None

    @classmethod
    def stopped_by(cls, name: str, error: SquadError) -> Self:
        """Whatever another run could get past leaves the work waiting."""
        state = next((state for kind, state in _STATES if isinstance(error, kind)), None)
        return cls(name, state or "waiting", str(error), error=error)

    @property
    def fault(self) -> SquadError | None:
        """The error, unless it only shows a policy or a claim at work."""
        expected = isinstance(self.error, Unfinished | LimitReached | Denied)
        return None if expected or self.state == "skipped" else self.error

    def as_json(self) -> dict[str, str]:
        return {"name": self.name, "state": self.state, "detail": self.detail, "url": self.url}

    def __str__(self) -> str:
        return one_line(f"{self.name}: {self.state}. {self.detail} {self.url}")
