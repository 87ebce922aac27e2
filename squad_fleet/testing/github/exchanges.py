"""One request and its answer: GitHub's errors, the log entry, and faults injected on the way."""

import json
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, Self, TypeVar

from squad_fleet.testing.server import Hangup, HttpRequest, HttpResponse

T = TypeVar("T")
Callback = Callable[[], object]
_JSON = {"Content-Type": "application/json; charset=utf-8"}


def json_response(
    status: int, content: object, headers: dict[str, str] | None = None
) -> HttpResponse:
    """Build a response whose body is compact JSON."""
    body = json.dumps(content, ensure_ascii=False, separators=(",", ":")).encode(errors="replace")
    return HttpResponse(status, body, _JSON | (headers or {}))


class HttpRejection(Exception):
    """An error answer in GitHub's form, raised from anywhere in an endpoint."""

    def __init__(
        self, status: int, message: str, headers: dict[str, str] | None = None, **more: object
    ) -> None:
        super().__init__(message)
        documentation = {"documentation_url": "https://docs.github.com/rest", "status": str(status)}
        self.response = json_response(status, {"message": message} | more | documentation, headers)


def not_found() -> HttpRejection:
    """Build the 404 that GitHub also gives for what the caller may not see."""
    return HttpRejection(404, "Not Found")


def not_accessible(headers: dict[str, str] | None = None) -> HttpRejection:
    """Build the 403 for a token of an App or a workflow that lacks a permission."""
    return HttpRejection(403, "Resource not accessible by integration", headers)


def found(value: T | None) -> T:
    """Return `value`, or answer 404 if it is None."""
    if value is None:
        raise not_found()
    return value


def invalid(resource: str, code: str, **details: str) -> HttpRejection:
    """Build a 422 "Validation Failed" with one error."""
    error = {"resource": resource, "code": code} | details
    return HttpRejection(422, "Validation Failed", errors=[error])


def secondary_limit(retry_after: int | None, status: int = 403) -> HttpRejection:
    """Build the answer for a secondary rate limit, with or without `Retry-After`."""
    message = (
        "You have exceeded a secondary rate limit. Please wait a few minutes before you try again."
    )
    headers = {"Retry-After": str(retry_after)} if retry_after else None
    return HttpRejection(status, message, headers)


@dataclass
class Exchange:
    """The log's entry for one request."""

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
    """What was asked for that the fake lacks: an endpoint, or a field."""
    login: str = ""
    status: int = 0
    """0 if the connection was dropped instead."""
    counted: bool = False
    """Whether it was charged to a primary rate limit."""

    def __str__(self) -> str:
        return f"{self.method} {self.path}"


def json_body(request: HttpRequest) -> object:
    """Parse a request's body, giving None if it is not JSON."""
    try:
        return json.loads(request.body)
    except ValueError:
        return None


@dataclass
class InjectedFault:
    """A failure for `times` of the requests that match, after `skip` of them have passed.

    Its methods say what happens, and can be chained.
    """

    matches: Callable[[Exchange], object]
    skip: int
    times: int | None
    hits: int = 0
    before_callbacks: list[Callback] = field(default_factory=list)
    after_callbacks: list[Callback] = field(default_factory=list)

    def before(self, callback: Callback) -> Self:
        """Run `callback` before the request is applied."""
        self.before_callbacks.append(callback)
        return self

    def after(self, callback: Callback) -> Self:
        """Run `callback` when the request has been applied, but not yet answered."""
        self.after_callbacks.append(callback)
        return self

    def fail(self, status: int = 502, message: str = "Server Error") -> Self:
        """Answer with an error, without applying the request."""
        return self.before(_raising(lambda: HttpRejection(status, message)))

    def limit(self, retry_after: int | None = 60, status: int = 403) -> Self:
        """Answer with a secondary rate limit, without applying the request."""
        return self.before(_raising(lambda: secondary_limit(retry_after, status)))

    def hang_up(self) -> Self:
        """Drop the connection, without applying the request."""
        return self.before(_raising(Hangup))

    def lose_answer(self, status: int | None = None) -> Self:
        """Apply the request, then drop the connection or answer with `status`."""
        error = _raising(lambda: HttpRejection(status, "Server Error") if status else Hangup())
        return self.after(error)

    def applies_to(self, exchange: Exchange) -> bool:
        """Count a request, and tell whether this fault is due for it."""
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
