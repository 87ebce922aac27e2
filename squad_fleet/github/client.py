"""The connection to GitHub, which every function in this package takes as its first argument.

githubkit supplies each REST endpoint's method, path and parameters, and our transport sends them:

- Arguments go into the path as they are, so `quote` any that is free text, such as a label, a
  branch or a file's name.
- Pass options for the transport as headers, such as `headers=REPEATABLE`.
- Read a response with `.json()`: `.parsed_data` has no model to parse into.
"""

import re
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from copy import copy
from dataclasses import dataclass, replace
from itertools import count
from types import ModuleType
from typing import Any, ParamSpec, Self
from urllib.parse import urlencode

import githubkit
import httpx
from githubkit.versions import LATEST_VERSION, VERSIONS, RestVersionSwitcher

from squad_fleet.core.host import Host
from squad_fleet.core.repos import IssueRef
from squad_fleet.github.addresses import Addresses, same_origin
from squad_fleet.github.credentials import Credentials
from squad_fleet.github.errors import Unavailable
from squad_fleet.github.http import HttpSender, expect_type, parse_body
from squad_fleet.github.settings import GitHubSettings
from squad_fleet.github.transport import ApiCall, GitHubTransport, Throttle

PAGE_SIZE = 100
REPEATABLE: dict[str, Any] = {"repeatable": True}
"""The option for a POST that does no harm if it is sent twice. Any other is never retried."""
UNCACHED: dict[str, Any] = {"cached": False}
"""The option for a GET whose response must not be stored."""

# The fields of ApiCall that headers may set. githubkit's API version is not sent: a server rejects
# one that it lacks, and all versions have the fields that we read.
_OPTIONS = {"scope", "accept", "repeatable", "cached"}
_SCOPE = re.compile(r"/repos/([^/]+/[^/]+)|/(?:orgs|users)/([^/]+)")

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
        """The endpoint methods of githubkit, such as `rest.issues.get`."""
        return self._rest_client.rest

    def paginate(
        self, endpoint: Callable[P, object], /, *args: P.args, **kwargs: P.kwargs
    ) -> Iterator[Any]:
        """Yield every item of an endpoint's list, fetching each page when it is reached."""
        return self.paginate_field("", endpoint, *args, **kwargs)

    def paginate_field(
        self, field: str, endpoint: Callable[P, object], /, *args: P.args, **kwargs: P.kwargs
    ) -> Iterator[Any]:
        """Paginate an endpoint that wraps its list in an object, under `field`."""
        kwargs["per_page"] = PAGE_SIZE
        first_page = endpoint(*args, **kwargs)
        assert isinstance(first_page, _RestResponse)
        first, response, previous = first_page.call, first_page.raw_response, None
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
        self._rest_client = _RestClient(self.urls.api, self._transport)


def repo_args(repo: str) -> tuple[str, str]:
    """Split `owner/name` into the first two arguments of an endpoint method."""
    owner, _, name = repo.partition("/")
    return owner, name


def issue_args(ref: IssueRef) -> tuple[str, str, int]:
    """Split an issue or pull request into the first three arguments of an endpoint method."""
    return *repo_args(ref.repo), ref.number


class _RestClient(githubkit.GitHub[githubkit.UnauthAuthStrategy]):
    """A githubkit client that leaves credentials, caching, retries and redirects to `transport`."""

    def __init__(self, api: str, transport: GitHubTransport) -> None:
        super().__init__(auto_retry=False, http_cache=False, rest_api_validate_body=False)
        self._api = api
        self._transport = transport
        models = f"githubkit_schemas.{VERSIONS[LATEST_VERSION]}.models"
        sys.modules.setdefault(models, _NoModels(models))

    def request(self, method: str, url: Any, **request: Any) -> Any:
        """Hand an endpoint's request to the transport, with the credential for its path.

        githubkit's own way there, through an httpx client, would wrap our errors in RequestError
        and cost a third more CPU time for each request.
        """
        found = _SCOPE.match(url)
        scope = (found[1] or found[2]) if found else ""
        # The page size goes last, as in the URLs under which responses are already cached.
        if query := sorted(request.get("params", {}).items(), key=lambda q: q[0] == "per_page"):
            url += f"?{urlencode(query)}"
        body = request.get("json")
        call = ApiCall(method, self._api + url, scope, body, repeatable=method != "POST")
        options = {name: value for name, value in request["headers"].items() if name in _OPTIONS}
        call = replace(call, **options)
        response = _RestResponse(call, self._transport.send(call))
        if call.writes:
            response.json()  # a proxy's own page must not pass for a write that was done
        return response


class _RestResponse(githubkit.Response[Any, Any]):
    def __init__(self, call: ApiCall, response: httpx.Response) -> None:
        super().__init__(response, object)
        self.call = call

    def json(self, **_: Any) -> Any:
        return parse_body(self.raw_response)


class _NoModels(ModuleType):
    """A stand-in for githubkit's generated models, which each endpoint method imports.

    We use none of them, and building those of one run takes a third of a second. githubkit has no
    switch for that import. The stand-in holds for the whole process, in which only we use it.
    """

    def __getattr__(self, name: str) -> type:
        if name.startswith("_"):
            raise AttributeError(name)
        return object
