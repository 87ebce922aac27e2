"""One HTTP exchange, and nothing more: no retry, no cache, no redirect."""

from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass
from functools import cache
from ssl import SSLContext
from typing import Any, TypeVar
from urllib.parse import urlsplit

import githubkit
import httpx
from githubkit.exception import RequestError, RequestFailed

from squad_fleet.core.escape import one_line
from squad_fleet.core.text import shorten
from squad_fleet.github import errors
from squad_fleet.github.errors import OutcomeUnknown

JSON = "application/vnd.github+json"


@dataclass
class RequestCounts:
    sent: int = 0
    not_modified: int = 0
    graphql: int = 0
    writes: int = 0


class HttpSender:
    def __init__(self) -> None:
        self.counts = RequestCounts()
        self._open = ExitStack()
        self._kit = self._open.enter_context(
            githubkit.GitHub(
                user_agent="squad-fleet",
                http_cache=False,
                auto_retry=False,
                follow_redirects=False,
                timeout=30,
                ssl_verify=_certificates(),
            )
        )

    def close(self) -> None:
        self._open.close()

    def send(self, method: str, url: str, headers: dict[str, str], body: Any) -> httpx.Response:
        """Names no API version: a server rejects one that it lacks, and all have our fields."""
        self.counts.sent += 1
        response = self._exchange(method, url, headers={"Accept": JSON} | headers, json=body)
        self.counts.not_modified += response.status_code == httpx.codes.NOT_MODIFIED
        return response

    @contextmanager
    def download(self, url: str) -> Iterator[httpx.Response]:
        """A streamed answer from a signed address, which must never see a token."""
        response = self._exchange("GET", url, headers={"Accept": "*/*"}, stream=True)
        with closing(response):
            try:
                yield response
            except httpx.HTTPError as error:
                raise _no_answer(url, error) from error

    def _exchange(self, method: str, url: str, **options: Any) -> httpx.Response:
        try:
            response: httpx.Response = self._kit.request(method, url, **options).raw_response
        except RequestFailed as failure:
            return failure.response.raw_response
        except RequestError as error:
            raise _no_answer(url, error.exc) from error
        return response


@cache
def _certificates() -> SSLContext:
    """Loading them takes longer than most requests."""
    return httpx.create_ssl_context()


def _no_answer(url: str, cause: Exception) -> OutcomeUnknown:
    return OutcomeUnknown(
        f"No answer from {urlsplit(url).netloc} ({type(cause).__name__}). "
        "Check the network and run the command again."
    )


# SEAM: Turns GitHub's refusals into errors whose message names the fix.
T = TypeVar("T")


def parse_body(response: httpx.Response) -> Any:
    if response.has_redirect_location:
        raise errors.Unavailable("GitHub redirects to another server. Check GITHUB_API_URL.")
    try:
        return response.json() if response.content else None
    except ValueError as error:
        raise errors.Malformed("is not JSON") from error


def of_type(kind: type[T], answer: object) -> T:
    if not isinstance(answer, kind):
        raise errors.Malformed(f"is not {'a list' if kind is list else 'an object'}")
    return answer


def error_message(response: httpx.Response) -> str:
    """GitHub's own words, with the details of a failed validation."""
    try:
        body = response.json()
        details = [_detail(item) for item in body.get("errors") or []]
        said = ": ".join(filter(None, [body.get("message"), *details]))
    except (ValueError, AttributeError, TypeError):
        said = ""
    return shorten(one_line(said), 300).rstrip(".") or f"HTTP {response.status_code}"


def error_for(response: httpx.Response, request: str, credential: str) -> errors.GitHubError:
    """`request` and `credential` are names for people: `GET /repos/a/b`, `GITHUB_TOKEN`."""
    said = error_message(response)
    match response.status_code:
        case 401:
            return errors.BadCredentials(f"GitHub rejects {credential} ({said}). Replace it.")
        case 403 | 422 if "not permitted to create or approve pull requests" in said:
            return errors.PullRequestsForbidden(
                "GitHub Actions may not open pull requests here. Turn on Settings → Actions → "
                'General → "Allow GitHub Actions to create and approve pull requests".'
            )
        case 403:
            needed = response.headers.get("x-accepted-github-permissions", "access")
            return errors.Forbidden(
                f"GitHub refused {request} ({said}). Give {credential} {needed}."
            )
        case 404:
            return errors.NotFound(
                f"GitHub found nothing for {request}. "
                f"Check the name, and that {credential} can see the repository."
            )
        case 405 | 501:
            return errors.Unsupported(
                f"The server does not support {request} ({said}). "
                "Check GITHUB_API_URL and any proxy in between."
            )
        case 410 | 451:
            return errors.Gone(f"GitHub cannot serve {request} ({said}). Use another one.")
        case status if status >= 500:
            return errors.OutcomeUnknown(f"GitHub answered {status} to {request}. Try again later.")
    return errors.Rejected(f"GitHub rejected {request}: {said}.")


def _detail(item: Any) -> str:
    if isinstance(item, dict):
        return str(item.get("message") or f"{item.get('field')} {item.get('code')}")
    return str(item)
