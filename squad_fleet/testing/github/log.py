"""A record of each request."""

import json
from dataclasses import dataclass, field
from typing import Any

from squad_fleet.testing.server import HttpRequest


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
