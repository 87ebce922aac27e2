"""Endpoints, named as in GitHub's specification."""

import re
from collections.abc import Callable
from dataclasses import dataclass

from squad_fleet.testing.github.rest.routing import EndpointCall

Endpoint = Callable[[EndpointCall], object]

_WITH_SLASHES = {"path", "ref", "branch", "basehead"}


@dataclass(frozen=True)
class RestRoute:
    method: str
    template: str
    pattern: re.Pattern[str]
    scope: str
    """The permission that an integration needs; `app` for an App's own endpoints."""
    status: int
    endpoint: Endpoint


class RestRoutes(list[RestRoute]):
    def add(
        self, line: str, scope: str = "metadata", status: int = 200
    ) -> Callable[[Endpoint], Endpoint]:
        """A path that starts with `~` lies below a repository."""
        method, template = line.replace("~", "/repos/{owner}/{repo}").split()
        pattern = re.compile(re.sub(r"\{(\w+)\}", _parameter, template))

        def register(endpoint: Endpoint) -> Endpoint:
            self.append(RestRoute(method, template, pattern, scope, status, endpoint))
            return endpoint

        return register


def _parameter(match: re.Match[str]) -> str:
    name = match[1]
    numeric = name.endswith(("_number", "_id")) and name != "workflow_id"
    return f"(?P<{name}>{'[0-9]+' if numeric else '.*' if name in _WITH_SLASHES else '[^/]+'})"
