"""githubkit's REST endpoint methods, sent through our transport.

githubkit supplies each endpoint's method, path and parameters. It puts arguments into the path as
they are, so a caller must `quote` any that is free text, such as a label, a branch or a file's
name. Read a response with `.json()`: `.parsed_data` has no model to parse into.
"""

import re
import sys
from types import ModuleType
from typing import Any

import githubkit
import httpx
from githubkit.versions import LATEST_VERSION, VERSIONS

from squad_fleet.core.repos import IssueRef
from squad_fleet.github.http import JSON, parse_body
from squad_fleet.github.transport import with_scope

_SCOPE = re.compile(r"/repos/([^/]+/[^/]+)|/(?:orgs|users)/([^/]+)")


class RestClient(githubkit.GitHub[githubkit.UnauthAuthStrategy]):
    """A githubkit client that leaves credentials, caching, retries and redirects to `transport`."""

    def __init__(self, api: str, transport: httpx.BaseTransport) -> None:
        super().__init__(auto_retry=False, http_cache=False, rest_api_validate_body=False)
        self._api = api
        self._transport = transport
        models = f"githubkit_schemas.{VERSIONS[LATEST_VERSION]}.models"
        sys.modules.setdefault(models, _NoModels(models))

    def request(self, method: str, url: Any, **options: Any) -> Any:
        """Hand an endpoint's request to the transport, with the credential for its path.

        githubkit's own way there, through an httpx client, would wrap our errors in RequestError
        and cost a third more CPU time for each request.
        """
        headers = {"Accept": JSON}
        if found := _SCOPE.match(url):
            headers |= with_scope(found[1] or found[2])
        # The page size goes last, as in the URLs under which responses are already cached.
        query = sorted(options.get("params", {}).items(), key=lambda item: item[0] == "per_page")
        request = httpx.Request(
            method,
            self._api + url,
            params=query or None,
            headers=headers | options["headers"],
            json=options.get("json"),
        )
        response = self._transport.handle_request(request)
        response.request = request
        if method != "GET":
            parse_body(response)  # a proxy's own page must not pass for a write that was done
        return _RestResponse(response, object)


def repo_args(repo: str) -> tuple[str, str]:
    """Split `owner/name` into the first two arguments of an endpoint method."""
    owner, _, name = repo.partition("/")
    return owner, name


def issue_args(ref: IssueRef) -> tuple[str, str, int]:
    """Split an issue or pull request into the first three arguments of an endpoint method."""
    return *repo_args(ref.repo), ref.number


class _RestResponse(githubkit.Response[Any, Any]):
    def json(self, **_: Any) -> Any:
        return parse_body(self.raw_response)


class _NoModels(ModuleType):
    """A stand-in for githubkit's generated models, which each endpoint method imports.

    We use none of them, and building those of one run takes a third of a second.
    """

    def __getattr__(self, name: str) -> type:
        if name.startswith("_"):
            raise AttributeError(name)
        return object
