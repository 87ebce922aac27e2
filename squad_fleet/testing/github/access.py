"""GitHub's primary and secondary rate limits."""

import math
from collections import defaultdict, deque
from dataclasses import dataclass

from squad_fleet.testing.github.errors import secondary_limit
from squad_fleet.testing.github.state.credentials import FakeCredential
from squad_fleet.testing.github.state.nodes import FakeState

MINUTE, HOUR = 60, 3600
REST_POINTS, GRAPHQL_POINTS, WRITE_POINTS = 900, 2000, 5
CREATIONS = {MINUTE: 80, HOUR: 500}


@dataclass
class FakeAllowance:
    resource: str
    limit: int
    reset: int
    used: int = 0

    @property
    def remaining(self) -> int:
        return max(self.limit - self.used, 0)

    @property
    def figures(self) -> dict[str, int]:
        return {name: getattr(self, name) for name in ("limit", "remaining", "reset", "used")}

    @property
    def headers(self) -> dict[str, str]:
        named = self.figures | {"resource": self.resource}
        return {f"X-RateLimit-{name.title()}": str(value) for name, value in named.items()}


class FakeRateLimits:
    def __init__(self, world: FakeState) -> None:
        self._world = world
        self._allowances: dict[tuple[str, str], FakeAllowance] = {}
        self._recent: dict[tuple[str, str, int], deque[float]] = defaultdict(deque)

    def remaining(self, token: str, resource: str = "core") -> int:
        return self.allowance(self._world.credentials[token], resource).remaining

    def set_remaining(self, token: str, remaining: int, resource: str = "core") -> None:
        allowance = self.allowance(self._world.credentials[token], resource)
        allowance.used = allowance.limit - remaining

    def allowance(self, credential: FakeCredential, resource: str) -> FakeAllowance:
        now, key = self._world.now().timestamp(), (credential.budget, resource)
        if key not in self._allowances or self._allowances[key].reset <= now:
            self._allowances[key] = FakeAllowance(
                resource, credential.hourly_limit, int(now) + HOUR
            )
        return self._allowances[key]

    def pace(self, credential: FakeCredential, endpoint: str, *, is_write: bool) -> None:
        """Counts a request against the secondary limits, which a 304 does not escape."""
        ceiling = GRAPHQL_POINTS if endpoint == "/graphql" else REST_POINTS
        self._take((credential.budget, endpoint, MINUTE), WRITE_POINTS if is_write else 1, ceiling)
        if is_write:
            for span, most in CREATIONS.items():
                self._take((credential.budget, "creation", span), 1, most)

    def _take(self, key: tuple[str, str, int], points: int, ceiling: int) -> None:
        now, expiries = self._world.clock.now().timestamp(), self._recent[key]
        while expiries and expiries[0] <= now:
            expiries.popleft()
        if len(expiries) + points > ceiling:
            raise secondary_limit(math.ceil(expiries[points - 1] - now))
        expiries.extend([now + key[2]] * points)
