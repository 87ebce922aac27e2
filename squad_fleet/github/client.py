"""The connection to GitHub, which every function in this package takes as its first argument."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from copy import copy
from dataclasses import dataclass, replace
from itertools import count
from typing import Any, ParamSpec, Self

from githubkit import Response
from githubkit.versions import RestVersionSwitcher

from squad_fleet.core.host import Host
from squad_fleet.github.addresses import Addresses, same_origin
from squad_fleet.github.credentials import Credentials
from squad_fleet.github.errors import Unavailable
from squad_fleet.github.http import HttpSender, expect_type, parse_body
from squad_fleet.github.rest import RestClient
from squad_fleet.github.settings import GitHubSettings
from squad_fleet.github.transport import ApiCall, GitHubTransport, Throttle

PAGE_SIZE = 100

P = ParamSpec("P")


@dataclass(frozen=True)
class GraphQLResponse:
    """A query's data and errors. Both can be filled: one bad field leaves the others intact."""

    data: dict[str, Any]
    errors: list[dict[str, Any]]


class GitHub:
    """A client for the REST and GraphQL APIs, which picks the credential for each request.

    `repo` is our own repository, if the command runs in one.
    """

    def __init__(
        self, host: Host, repo: str | None = None, settings: GitHubSettings | None = None
    ) -> None:
        self.host = host
        self.repo = repo
        self.settings = settings or GitHubSettings()
        self.urls = Addresses.in_environment(host.env)
        self.sender = HttpSender()
        self.counts = self.sender.counts
        self.logins: dict[str, str] = {}
        """The account behind each credential, once it has been asked for."""
        self._throttle = Throttle()
        self._choose_credentials()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.sender.close()

    @property
    def rest(self) -> RestVersionSwitcher:
        """The endpoint methods of githubkit, such as `rest.issues.get`. See the module `rest`."""
        return self._rest_client.rest

    def paginate(
        self, endpoint: Callable[P, Response[Any, Any]], /, *args: P.args, **kwargs: P.kwargs
    ) -> Iterator[Any]:
        """Yield every item of an endpoint's list, fetching each page when it is reached."""
        return self.paginate_field("", endpoint, *args, **kwargs)

    def paginate_field(
        self,
        field: str,
        endpoint: Callable[P, Response[Any, Any]],
        /,
        *args: P.args,
        **kwargs: P.kwargs,
    ) -> Iterator[Any]:
        """Paginate an endpoint that wraps its list in an object, under `field`."""
        kwargs["per_page"] = PAGE_SIZE
        response = endpoint(*args, **kwargs).raw_response
        first, previous = ApiCall.from_request(response.request), None
        for next_page in count(2):
            body = parse_body(response)
            items = expect_type(list, expect_type(dict, body).get(field) if field else body)
            if items == previous:  # a server that does not paginate has already given everything
                return
            yield from items
            url, previous = response.links.get("next", {}).get("url", ""), items
            if not same_origin(url, first.url):
                # An unchanged full page comes from the cache, whose links may be out of date.
                if not url and len(items) < PAGE_SIZE:
                    return
                url = f"{first.url}&page={next_page}"
            response = self._transport.send(replace(first, url=url))

    def graphql(
        self, scope: str, query: str, *, retry: bool = True, **variables: Any
    ) -> GraphQLResponse:
        """Run a query with the credential for `scope`, and return whatever part succeeded.

        Without `retry`, a timeout raises OutcomeUnknown.
        """
        body = {"query": query, "variables": variables}
        call = ApiCall("POST", self.urls.graphql, scope, body, resource="GraphQL", repeatable=retry)
        answer = expect_type(dict, parse_body(self._transport.send(call)))
        return GraphQLResponse(answer.get("data") or {}, answer.get("errors") or [])

    def query(self, scope: str, query: str, **variables: Any) -> dict[str, Any]:
        """Run a GraphQL query and return its data. Raises Unavailable if any part failed."""
        response = self.graphql(scope, query, **variables)
        if response.errors or not response.data:
            cause = response.errors[0].get("message") if response.errors else "no data"
            raise Unavailable(f"GitHub could not answer a query about {scope}: {cause}")
        return response.data

    def token(self, repo: str) -> str:
        """Return the token for git to use on `repo`. Ask for each command: an App's expires."""
        return self.credentials.for_scope(repo).token(repo)

    @contextmanager
    def keeping_reserve(self, share: float) -> Iterator[None]:
        """Make reads raise RateLimited rather than use the last `share` of a rate limit."""
        before, self._throttle.reserve = self._throttle.reserve, share
        try:
            yield
        finally:
            self._throttle.reserve = before

    def with_settings(self, settings: GitHubSettings) -> Self:
        """Return a client with other settings that shares our connection, limits and reserve."""
        other = copy(self)
        other.settings = settings
        if settings.publish_with != self.settings.publish_with:
            other._choose_credentials()
        return other

    def _choose_credentials(self) -> None:
        own_repo = None if self.settings.publish_with == "app" else self.repo
        self.credentials = Credentials(self.host, self.sender, self.urls, own_repo)
        self._transport = GitHubTransport(self.host, self.sender, self.credentials, self._throttle)
        self._rest_client = RestClient(self.urls.api, self._transport)
