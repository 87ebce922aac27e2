"""One HTTP exchange, and nothing more: no retry, no cache, no redirect."""

from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass
from functools import cache
from ssl import SSLContext
from typing import Any
from urllib.parse import urlsplit

import githubkit
import httpx
from githubkit.exception import RequestError, RequestFailed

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
