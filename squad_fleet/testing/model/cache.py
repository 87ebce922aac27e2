"""The prompt cache, worked out from the prefixes of the requests that really came."""

from datetime import datetime, timedelta

from squad_fleet.core.clock import Clock
from squad_fleet.testing.model.request import ModelRequest

_SHORTEST_PREFIX = 512
_BLOCKS_LOOKED_BACK = 20
_LIFETIME = timedelta(minutes=5)


class PromptCache:
    def __init__(self, clock: Clock) -> None:
        self._clock = clock
        self._expiry: dict[str, datetime] = {}

    def bill(self, request: ModelRequest) -> dict[str, int]:
        """The input side of a reply's `usage`."""
        now = self._clock.now()
        prefixes = [prefix for part in request.prefixes for prefix in part]
        marks = [index for index, prefix in enumerate(prefixes) if prefix.marked]
        if "cache_control" in request.body:
            marks.append(len(prefixes) - 1)
        hits = [
            prefix
            for mark in marks
            for prefix in prefixes[: mark + 1][-_BLOCKS_LOOKED_BACK:]
            if self._expiry.get(prefix.digest, now) > now
        ]
        stored = [prefixes[mark] for mark in marks if prefixes[mark].tokens >= _SHORTEST_PREFIX]
        self._expiry |= {prefix.digest: now + _LIFETIME for prefix in hits + stored}
        read = max((prefix.tokens for prefix in hits), default=0)
        cached = max((prefix.tokens for prefix in stored), default=0)
        return {
            "input_tokens": prefixes[-1].tokens - cached,
            "cache_read_input_tokens": read,
            "cache_creation_input_tokens": cached - read,
        }
