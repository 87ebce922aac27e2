"""GitHub's ways of saying no."""

import json
from typing import TypeVar

from squad_fleet.testing.server import HttpResponse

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
