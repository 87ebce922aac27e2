"""Failures on demand."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Self

from squad_fleet.testing.github.errors import HttpRejection, secondary_limit
from squad_fleet.testing.github.log import Exchange
from squad_fleet.testing.server import Hangup

Callback = Callable[[], object]


@dataclass
class InjectedFault:
    """Strikes `times` of the requests that match, after letting `skip` of them pass."""

    matches: Callable[[Exchange], object]
    skip: int
    times: int | None
    hits: int = 0
    early: list[Callback] = field(default_factory=list)
    late: list[Callback] = field(default_factory=list)

    def before(self, callback: Callback) -> Self:
        self.early.append(callback)
        return self

    def after(self, callback: Callback) -> Self:
        """Runs when the request has been applied, but not yet answered."""
        self.late.append(callback)
        return self

    def fail(self, status: int = 502, message: str = "Server Error") -> Self:
        return self.before(_raising(lambda: HttpRejection(status, message)))

    def limit(self, retry_after: int | None = 60, status: int = 403) -> Self:
        return self.before(_raising(lambda: secondary_limit(retry_after, status)))

    def hang_up(self) -> Self:
        return self.before(_raising(Hangup))

    def lose_answer(self, status: int | None = None) -> Self:
        """Applies the request, then drops the connection or answers with `status`."""
        error = _raising(lambda: HttpRejection(status, "Server Error") if status else Hangup())
        return self.after(error)

    def strikes(self, exchange: Exchange) -> bool:
        if self.hits == self.times or not self.matches(exchange):
            return False
        if self.skip:
            self.skip -= 1
            return False
        self.hits += 1
        return True


def _raising(error: Callable[[], Exception]) -> Callback:
    def throw() -> None:
        raise error()

    return throw
