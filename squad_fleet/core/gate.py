"""The point at which a policy can stop an outward action."""

from collections.abc import Mapping
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from typing import Protocol

from squad_fleet.core.errors import Refused, Unfinished


@dataclass(frozen=True)
class PolicyAction:
    """Something that we are about to do, described for a policy and for whoever approves it."""

    name: str
    """As policies list it: `commit.push`, `pr.create`, `issue.create`, `memory.update`, ..."""
    summary: str
    content: str
    """What a person is shown. An approval holds for exactly this, so a rerun must repeat it."""
    issue: int | None = None
    """The issue whose work this is. An approval is asked for there, and resumes it."""
    count: int = 1
    files_changed: int = 0
    cost_usd: float = 0.0
    resume: Mapping[str, str] = field(default_factory=dict)
    """What is needed, beside `issue`, to start the work again once it is approved."""
    private: bool = False
    """It involves a private place, so a public repository must not show or store it."""


class AwaitingApproval(Unfinished):
    """A person has been asked; the job ends and is run again when they agree."""


class Denied(Refused):
    """A person has said no to exactly this."""


class Gate(Protocol):
    """Decides whether an action may start."""

    def permit(self, action: PolicyAction) -> AbstractContextManager[None]:
        """Wrap an action, or raise AwaitingApproval or Refused instead of letting it start."""
