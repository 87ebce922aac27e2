"""A clock on which waiting takes no time."""

import threading
from datetime import UTC, datetime, timedelta


class SimulatedClock:
    """A clock that stands still until someone sleeps, and then jumps."""

    def __init__(self, start: datetime | None = None) -> None:
        self._now = start or datetime.now(UTC).replace(microsecond=0)
        self._lock = threading.Lock()

    def now(self) -> datetime:
        """Return the start time plus all that has been slept."""
        return self._now

    def sleep(self, seconds: float) -> None:
        """Move the time on, and return at once."""
        with self._lock:
            self._now += timedelta(seconds=max(seconds, 0))
