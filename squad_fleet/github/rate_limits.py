"""Keeps one credential within GitHub's primary and secondary rate limits."""

import logging
from collections import deque
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import Literal

import httpx

from squad_fleet.core.host import Clock
from squad_fleet.github.errors import RateLimited

Resource = Literal["REST", "GraphQL"]

# A longer wait would burn runner minutes; whatever was cut short resumes on the next run.
MAX_WAIT = timedelta(minutes=5)
_MINUTE = timedelta(minutes=1)
_REQUESTS_A_MINUTE = 850  # GitHub allows 900 points, and our writes cost five each

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class _Quota:
    limit: int
    remaining: int
    reset: datetime


class RateLimits:
    """What one credential has left, as learnt from the responses so far."""

    def __init__(self, clock: Clock, credential: str) -> None:
        self._clock = clock
        self._credential = credential
        self._quotas: dict[Resource, _Quota] = {}
        self._recent: deque[datetime] = deque(maxlen=_REQUESTS_A_MINUTE)
        self._refusals_in_a_row = 0
        self._paused_until = clock.now()

    def admit(self, resource: Resource, reserve: float, points: int) -> None:
        """Wait until a request may go. Raises RateLimited if that is too far off.

        `reserve` is the share of the primary limit to leave, and `points` the request's weight in
        the secondary one.
        """
        self._wait(self._paused_until, f"GitHub's secondary rate limit holds {self._credential}")
        quota = self._quotas.get(resource)
        if quota and quota.reset > self._clock.now():
            limit = f"The {resource} rate limit of {self._credential}"
            if quota.remaining == 0:
                self._wait(quota.reset + timedelta(seconds=1), f"{limit} is used up")
            elif quota.remaining <= reserve * quota.limit:
                raise RateLimited(
                    f"{limit} is down to the reserve for its other users", quota.reset
                )
        if len(self._recent) == self._recent.maxlen:
            wait_until(self._clock, self._recent[0] + _MINUTE, "the last minute was full")
        self._recent.extend([self._clock.now()] * points)

    def refused(self, resource: Resource, response: httpx.Response, refusal: str) -> bool:
        """Note what a response says about the limits, and return whether one of them stopped it."""
        quota = _quota(response.headers)
        if quota:
            self._quotas[resource] = quota
        retry_after = response.headers.get("retry-after", "") if refusal else ""
        used_up = bool(refusal and quota and quota.remaining == 0)
        if not (retry_after or used_up or "rate limit" in refusal or response.status_code == 429):
            self._refusals_in_a_row = 0
            return False
        now = self._clock.now()
        if retry_after.isdigit():
            self._paused_until = now + timedelta(seconds=int(retry_after))
        elif not (used_up and quota and quota.reset > now):
            self._paused_until = now + _MINUTE * 2 ** min(self._refusals_in_a_row, 6)
        self._refusals_in_a_row += 1
        return True

    def give_up(self) -> RateLimited:
        """Stop sending for a while after repeated refusals, and return the error to raise."""
        self._paused_until = max(self._paused_until, self._clock.now() + 2 * MAX_WAIT)
        return RateLimited(f"GitHub keeps rate-limiting {self._credential}", self._paused_until)

    def _wait(self, until: datetime, cause: str) -> None:
        if until - self._clock.now() > MAX_WAIT:
            raise RateLimited(cause, until)
        wait_until(self._clock, until, cause)


def wait_until(clock: Clock, moment: datetime, cause: str) -> None:
    """Sleep until `moment`, if it lies ahead, and log why."""
    if (seconds := (moment - clock.now()).total_seconds()) > 0:
        _log.debug("Waiting %.1f s: %s", seconds, cause)
        clock.sleep(seconds)


def _quota(headers: httpx.Headers) -> _Quota | None:
    values = [headers.get(f"x-ratelimit-{name}", "") for name in ("limit", "remaining", "reset")]
    if not all(value.isdigit() for value in values):
        return None
    limit, remaining, reset = map(int, values)
    return _Quota(limit, remaining, datetime.fromtimestamp(reset, UTC))
