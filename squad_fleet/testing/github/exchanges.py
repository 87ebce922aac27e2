"""GitHub's ways of saying no."""

import json
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, Self, TypeVar

from squad_fleet.testing.server import Hangup, HttpRequest, HttpResponse

T = TypeVar("T")


def json_response(
    status: int, content: object, headers: dict[str, str] | None = None
) -> HttpResponse:
    body = json.dumps(content, ensure_ascii=False, separators=(",", ":")).encode(errors="replace")
    return HttpResponse(
        status, body, {"Content-Type": "application/json; charset=utf-8"} | (headers or {})
    )


class HttpRejection(Exception):
    def __init__(
        self, status: int, message: str, headers: dict[str, str] | None = None, **more: object
    ) -> None:
        super().__init__(message)
        documentation = {"documentation_url": "https://docs.github.com/rest", "status": str(status)}
        self.response = json_response(status, {"message": message} | more | documentation, headers)


def not_found() -> HttpRejection:
    return HttpRejection(404, "Not Found")


def found(value: T | None) -> T:
    if value is None:
        raise not_found()
    return value


def invalid(resource: str, code: str, **details: str) -> HttpRejection:
    error = {"resource": resource, "code": code} | details
    return HttpRejection(422, "Validation Failed", errors=[error])


def secondary_limit(retry_after: int | None, status: int = 403) -> HttpRejection:
    message = (
        "You have exceeded a secondary rate limit. Please wait a few minutes before you try again."
    )
    return HttpRejection(
        status, message, {"Retry-After": str(retry_after)} if retry_after else None
    )


# SEAM: A record of each request.
@dataclass
class Exchange:
    method: str
    """An HTTP method, or PUSH or FETCH for git."""
    path: str
    """Below the API's address. For git: the repository, then any refs that were pushed."""
    query: dict[str, str] = field(default_factory=dict)
    json: Any = field(default=None, repr=False)
    is_write: bool = False
    route: str | None = None
    """An API endpoint, as GitHub's specification names it."""
    unknown: str | None = None
    """What was asked for that the simulator lacks: an endpoint, or a field."""
    login: str = ""
    status: int = 0
    """0 if the connection was dropped instead."""
    counted: bool = False
    """Whether it was charged to a primary rate limit."""

    def __str__(self) -> str:
        return f"{self.method} {self.path}"


def json_body(request: HttpRequest) -> object:
    try:
        return json.loads(request.body)
    except ValueError:
        return None


# SEAM: Failures on demand.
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
