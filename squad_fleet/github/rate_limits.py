"""Keeps one credential within GitHub's primary and secondary rate limits."""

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


@dataclass(frozen=True)
class _Quota:
    limit: int
    remaining: int
    reset: datetime


class RateLimits:
    def __init__(self, clock: Clock, credential: str) -> None:
        self._clock = clock
        self._credential = credential
        self._budgets: dict[Resource, _Quota] = {}
        self._recent: deque[datetime] = deque(maxlen=_REQUESTS_A_MINUTE)
        self._strikes = 0
        self._paused_until = clock.now()

    def admit(self, resource: Resource, reserve: float, points: int) -> None:
        """Returns when a request may go, or raises RateLimited if that is too far off."""
        self._wait(self._paused_until, f"GitHub's secondary rate limit holds {self._credential}")
        budget = self._budgets.get(resource)
        if budget and budget.reset > self._clock.now():
            limit = f"The {resource} rate limit of {self._credential}"
            if budget.remaining == 0:
                self._wait(budget.reset + timedelta(seconds=1), f"{limit} is used up")
            elif budget.remaining <= reserve * budget.limit:
                raise RateLimited(
                    f"{limit} is down to the reserve for its other users", budget.reset
                )
        if len(self._recent) == self._recent.maxlen:
            self._sleep_until(self._recent[0] + _MINUTE)
        self._recent.extend([self._clock.now()] * points)

    def refused(self, resource: Resource, response: httpx.Response, complaint: str) -> bool:
        """Notes what an answer says about the limits; true if one of them stopped the request."""
        budget = _quota(response.headers)
        if budget:
            self._budgets[resource] = budget
        retry_after = response.headers.get("retry-after", "") if complaint else ""
        used_up = bool(complaint and budget and budget.remaining == 0)
        if not (retry_after or used_up or "rate limit" in complaint or response.status_code == 429):
            self._strikes = 0
            return False
        now = self._clock.now()
        if retry_after.isdigit():
            self._paused_until = now + timedelta(seconds=int(retry_after))
        elif not (used_up and budget and budget.reset > now):
            self._paused_until = now + _MINUTE * 2 ** min(self._strikes, 6)
        self._strikes += 1
        return True

    def give_up(self) -> RateLimited:
        self._paused_until = max(self._paused_until, self._clock.now() + 2 * MAX_WAIT)
        return RateLimited(f"GitHub keeps rate-limiting {self._credential}", self._paused_until)

    def _wait(self, until: datetime, cause: str) -> None:
        if until - self._clock.now() > MAX_WAIT:
            raise RateLimited(cause, until)
        self._sleep_until(until)

    def _sleep_until(self, moment: datetime) -> None:
        if (seconds := (moment - self._clock.now()).total_seconds()) > 0:
            self._clock.sleep(seconds)


def _quota(headers: httpx.Headers) -> _Quota | None:
    values = [headers.get(f"x-ratelimit-{name}", "") for name in ("limit", "remaining", "reset")]
    if not all(value.isdigit() for value in values):
        return None
    limit, remaining, reset = map(int, values)
    return _Quota(limit, remaining, datetime.fromtimestamp(reset, UTC))
