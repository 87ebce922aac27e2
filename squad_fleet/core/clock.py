"""Time, as something that can be replaced."""

import time
from datetime import UTC, datetime
from typing import Protocol


class Clock(Protocol):
    """The source of time. Tests pass one on which waiting takes none."""

    def now(self) -> datetime:
        """Return the present time, in UTC."""

    def sleep(self, seconds: float) -> None:
        """Wait for `seconds`. A negative time is no wait."""


class SystemClock:
    """The real time."""

    def now(self) -> datetime:
        """Return the system's time, in UTC."""
        return datetime.now(UTC)

    def sleep(self, seconds: float) -> None:
        """Block this thread for `seconds`."""
        time.sleep(max(seconds, 0))
