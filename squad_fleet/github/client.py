"""The connection that every call in this package takes as its first argument."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from copy import copy
from dataclasses import dataclass
from typing import Any, Self
from urllib.parse import urlencode

from squad_fleet.core.host import Host
from squad_fleet.github import http
from squad_fleet.github.addresses import Addresses, same_origin
from squad_fleet.github.credentials import Credentials
from squad_fleet.github.errors import Unavailable
from squad_fleet.github.http import HttpSender
from squad_fleet.github.settings import GitHubSettings
from squad_fleet.github.transport import ApiCall, GitHubTransport, Throttle

PAGE_SIZE = 100
_SCOPE = re.compile(r"/repos/([^/]+/[^/]+)|/(?:orgs|users)/([^/]+)")


@dataclass(frozen=True)
class GraphQLResponse:
    """Both can be filled: one bad field leaves the others intact."""

    data: dict[str, Any]
    errors: list[dict[str, Any]]


class GitHub:
    def __init__(
        self, host: Host, repo: str | None = None, settings: GitHubSettings | None = None
    ) -> None:
        """`repo` is our own repository, if the command runs in one."""
        self.host = host
        self.repo = repo
        self.urls = Addresses.in_environment(host.env)
        self.wire = HttpSender()
        self.counts = self.wire.counts
        self.settings = settings or GitHubSettings()
        self._throttle = Throttle()
        self._choose_credentials()
        self.logins: dict[str, str] = {}
        """As whom each credential acts, once it has been asked."""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.wire.close()

    def with_settings(self, settings: GitHubSettings) -> Self:
        """Return a client with other settings that shares our connection, limits and reserve."""
        other = copy(self)
        other.settings = settings
        if settings.publish_with != self.settings.publish_with:
            other._choose_credentials()
        return other

    def _choose_credentials(self) -> None:
        home = None if self.settings.publish_with == "app" else self.repo
        self.credentials = Credentials(self.host, self.wire, self.urls, home)
        self.transport = GitHubTransport(self.host, self.wire, self.credentials, self._throttle)

    def token(self, repo: str) -> str:
        """For git. Ask again for each command, since an App's token expires."""
        return self.credentials.for_scope(repo).token(repo)

    @contextmanager
    def keeping_reserve(self, share: float) -> Iterator[None]:
        """Inside, a read raises RateLimited rather than use the last `share` of a limit."""
        before, self._throttle.reserve = self._throttle.reserve, share
        try:
            yield
        finally:
            self._throttle.reserve = before

    def call(self, method: str, path: str, **options: Any) -> ApiCall:
        found = _SCOPE.match(path)
        scope = (found[1] or found[2]) if found else self.repo or ""
        return ApiCall(method, self.urls.api + path, scope.partition("?")[0], **options)

    def get(self, path: str, **query: str | int) -> Any:
        return http.parse_body(self.transport.send(self.call("GET", _with_query(path, query))))

    def pages(self, path: str, key: str = "", scope: str = "", **query: str | int) -> Iterator[Any]:
        """Every item of a list. `key` names the list where GitHub wraps it in an object.

        `scope` chooses the credential, where the path does not.
        """
        call = self.call("GET", _with_query(path, query | {"per_page": PAGE_SIZE}))
        page, url, previous = 1, call.url, None
        while True:
            response = self.transport.send(ApiCall("GET", url, scope or call.scope))
            answer = http.parse_body(response)
            items = http.of_type(list, http.of_type(dict, answer).get(key) if key else answer)
            if items == previous:  # a server that does not paginate has already given everything
                return
            yield from items
            page, previous = page + 1, items
            url = response.links.get("next", {}).get("url", "")
            if not same_origin(url, call.url):
                # An unchanged full page comes from the store, whose links may be out of date.
                if not url and len(items) < PAGE_SIZE:
                    return
                url = f"{call.url}&page={page}"

    def write(self, method: str, path: str, body: Any = None, *, repeatable: bool = False) -> Any:
        """A POST whose answer is lost raises Unclear, unless sending it twice does no harm."""
        for text in _texts(body):
            self.host.secrets.refuse(text, "A text for GitHub")
        call = self.call(method, path, body=body, repeatable=repeatable or method != "POST")
        return http.parse_body(self.transport.send(call))

    def graphql(
        self, scope: str, query: str, *, retry: bool = True, **variables: Any
    ) -> GraphQLResponse:
        """A query, with the credential for `scope`. Without `retry`, a timeout raises Unclear."""
        body = {"query": query, "variables": variables}
        call = ApiCall("POST", self.urls.graphql, scope, body, resource="GraphQL", repeatable=retry)
        answer = http.of_type(dict, http.parse_body(self.transport.send(call)))
        return GraphQLResponse(answer.get("data") or {}, answer.get("errors") or [])

    def query(self, scope: str, query: str, **variables: Any) -> dict[str, Any]:
        """A query that is only of use if all of it succeeds."""
        answer = self.graphql(scope, query, **variables)
        if answer.errors or not answer.data:
            said = answer.errors[0].get("message") if answer.errors else "no data"
            raise Unavailable(f"GitHub could not answer a query about {scope}: {said}")
        return answer.data


def _with_query(path: str, query: dict[str, str | int]) -> str:
    return f"{path}?{urlencode(query)}" if query else path


def _texts(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _texts(item)
