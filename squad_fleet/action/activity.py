"""What an event asks for: the base of every activity, and the two ways to do nothing."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import ClassVar

from squad_fleet.action.result import EventResult
from squad_fleet.services.context import TrustedContext


class Activity(ABC):
    """One thing to do, chosen from the payload alone.

    A job asks for it twice: to learn what to install, and then to run it. So making one does no
    I/O, and whether the sender may ask for it is settled in `run`.
    """

    runs_agents: ClassVar[bool] = False
    """Whether its job needs the sandbox and the config's extras."""
    is_urgent: ClassVar[bool] = False
    """Whether its job skips even what routines and triggers would have it install."""

    @abstractmethod
    def run(self, context: TrustedContext) -> EventResult:
        """Do it, or raise `SkipEvent`."""


class SkipEvent(Exception):
    """The reason why an event, on a closer look at GitHub, is not for us."""


@dataclass(frozen=True)
class IgnoredEvent(Activity):
    """An event whose payload already shows that it is not for us."""

    reason: str

    def run(self, context: TrustedContext) -> EventResult:
        """Report the reason."""
        return EventResult.skipped(self.reason)
