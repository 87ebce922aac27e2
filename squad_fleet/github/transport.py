"""Carries one request through: credentials, limits, pacing, redirects, ETags and retries."""

from dataclasses import dataclass, field, replace
from datetime import datetime
from threading import RLock
from typing import Any
from urllib.parse import urljoin, urlsplit

import httpx

from squad_fleet.core.host import Host
from squad_fleet.core.retry import retrying
from squad_fleet.github import http
from squad_fleet.github.addresses import same_origin
from squad_fleet.github.credentials import Credential, Credentials
from squad_fleet.github.errors import OutcomeUnknown, Unavailable
from squad_fleet.github.etags import ETagCache
from squad_fleet.github.http import JSON, HttpSender
from squad_fleet.github.rate_limits import RateLimits, Resource

_SECONDS_BETWEEN_WRITES = 1.0
_MAX_REDIRECTS = 5
_MAX_REFUSALS = 4


@dataclass(frozen=True)
class ApiCall:
    method: str
    url: str
    scope: str
    """The repository or owner whose credential is used."""
    body: Any = None
    accept: str = JSON
    resource: Resource = "REST"
    repeatable: bool = True
    """If not, a lost answer raises Unclear instead of being retried."""
    conditional: bool = True

    @property
    def writes(self) -> bool:
        return self.method != "GET" and self.resource == "REST"

    def __str__(self) -> str:
        return f"{self.method} {urlsplit(self.url).path}"


@dataclass
class Throttle:
    """What holds requests back. The clients of one command share it."""

    reserve: float = 0.0
    """The share of each primary limit that reads leave alone."""
    limits: dict[str, RateLimits] = field(default_factory=dict)
    """By the name of the credential."""
    last_write: datetime | None = None
    one_at_a_time: RLock = field(default_factory=RLock)


class GitHubTransport:
    def __init__(
        self, host: Host, wire: HttpSender, credentials: Credentials, throttle: Throttle
    ) -> None:
        self._throttle = throttle
        self._clock = host.clock
        self._wire = wire
        self._credentials = credentials
        self._etags = ETagCache(host.cache_dir, host.secrets)

    def send(self, call: ApiCall) -> httpx.Response:
        """A success, or a read's redirect to another host. Anything else is raised."""
        with self._throttle.one_at_a_time:
            if not call.repeatable:
                return self._follow(call)
            try:
                return retrying(lambda: self._follow(call), self._clock)
            except OutcomeUnknown as error:
                raise Unavailable(str(error)) from error

    def _follow(self, call: ApiCall) -> httpx.Response:
        """A redirect keeps its method and body, and the token stays with GitHub's API."""
        credential = self._credentials.for_scope(call.scope)
        for _ in range(_MAX_REDIRECTS):
            response = self._within_limits(call, credential)
            if response.status_code == httpx.codes.UNAUTHORIZED and credential.renew():
                response = self._within_limits(call, credential)
            if response.is_success:
                return response
            if not response.has_redirect_location:
                raise http.error_for(response, str(call), credential.name)
            target = urljoin(call.url, response.headers["location"])
            if not same_origin(target, call.url):
                if call.method == "GET":
                    return response
                break
            call = replace(call, url=target)
        raise Unavailable(f"GitHub redirects {call} to nowhere usable. Check GITHUB_API_URL.")

    def _within_limits(self, call: ApiCall, credential: Credential) -> httpx.Response:
        limits = self._throttle.limits.setdefault(
            credential.name, RateLimits(self._clock, credential.name)
        )
        for _ in range(_MAX_REFUSALS):
            limits.admit(
                call.resource, 0 if call.writes else self._throttle.reserve, 5 if call.writes else 1
            )
            authorization = f"Bearer {credential.token(call.scope)}"
            headers = {"Accept": call.accept, "Authorization": authorization}
            response = self._exchange(call, headers)
            if not limits.refused(call.resource, response, _complaint(call, response)):
                return response
        raise limits.give_up()

    def _exchange(self, call: ApiCall, headers: dict[str, str]) -> httpx.Response:
        if call.writes:
            return self._paced(call, headers)
        if call.method == "GET" and call.conditional:
            return self._conditional(call, headers)
        self._wire.counts.graphql += call.resource == "GraphQL"
        return self._wire.send(call.method, call.url, headers, call.body)

    def _paced(self, call: ApiCall, headers: dict[str, str]) -> httpx.Response:
        if self._throttle.last_write:
            passed = (self._clock.now() - self._throttle.last_write).total_seconds()
            self._clock.sleep(_SECONDS_BETWEEN_WRITES - passed)
        self._wire.counts.writes += 1
        try:
            return self._wire.send(call.method, call.url, headers, call.body)
        finally:
            self._throttle.last_write = self._clock.now()

    def _conditional(self, call: ApiCall, headers: dict[str, str]) -> httpx.Response:
        key = (call.url, call.accept, headers["Authorization"])
        stored = self._etags.find(*key)
        condition = {"If-None-Match": stored.etag} if stored else {}
        response = self._wire.send("GET", call.url, headers | condition, None)
        if stored and response.status_code == httpx.codes.NOT_MODIFIED:
            limits = {k: v for k, v in response.headers.items() if k.startswith("x-ratelimit-")}
            return httpx.Response(200, headers=limits | {"link": stored.link}, content=stored.body)
        if response.status_code == httpx.codes.OK:
            self._etags.keep(*key, response)
        return response


def _complaint(call: ApiCall, response: httpx.Response) -> str:
    """The words of an answer that could be a rate limit; GraphQL sends those with status 200."""
    if response.status_code in {403, 429}:
        return http.error_message(response).lower()
    if call.resource == "GraphQL" and response.is_success and b'"errors"' in response.content:
        said = http.error_message(response).lower()
        return said if "rate limit" in said else ""
    return ""
