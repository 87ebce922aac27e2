"""Carries one request through: credentials, rate limits, pacing, redirects, ETags and retries."""

import logging
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime, timedelta
from threading import RLock
from typing import Any, Literal
from urllib.parse import urljoin, urlsplit

import httpx

from squad_fleet.core.host import Clock, Host
from squad_fleet.github.addresses import same_origin
from squad_fleet.github.credentials import Credential, Credentials
from squad_fleet.github.errors import RateLimited, Unavailable, retry_while_unknown
from squad_fleet.github.etags import ETagCache
from squad_fleet.github.http import JSON, HttpSender, error_for, error_message

Resource = Literal["REST", "GraphQL"]

# A longer wait would burn runner minutes; whatever was cut short resumes on the next run.
_MAX_WAIT = timedelta(minutes=5)
_MINUTE = timedelta(minutes=1)
_REQUESTS_A_MINUTE = 850  # GitHub allows 900 points, and our writes cost five each
_POINTS_FOR_A_WRITE = 5
_BETWEEN_WRITES = timedelta(seconds=1)
_MAX_REDIRECTS = 5
_MAX_REFUSALS = 4

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class ApiCall:
    """One request, with what the transport must know about it."""

    method: str
    url: str
    scope: str
    """The repository or owner whose credential is used."""
    body: Any = None
    accept: str = JSON
    resource: Resource = "REST"
    repeatable: bool = True
    """Whether a lost answer is retried. If not, it raises OutcomeUnknown."""
    cached: bool = True

    @property
    def writes(self) -> bool:
        """Whether it changes something. Our GraphQL requests never do."""
        return self.method != "GET" and self.resource == "REST"

    def __str__(self) -> str:
        return f"{self.method} {urlsplit(self.url).path}"


@dataclass
class Throttle:
    """What holds requests back. The clients of one command share it."""

    reserve: float = 0.0
    """The share of each primary limit that reads leave alone."""
    limits: dict[str, "RateLimits"] = field(default_factory=dict)
    """By the name of the credential."""
    last_write: datetime | None = None
    one_at_a_time: RLock = field(default_factory=RLock)


class GitHubTransport:
    """The way of every API call. It reads downwards from `send`, with one method for each layer."""

    def __init__(
        self, host: Host, sender: HttpSender, credentials: Credentials, throttle: Throttle
    ) -> None:
        self._clock = host.clock
        self._secrets = host.secrets
        self._sender = sender
        self._credentials = credentials
        self._throttle = throttle
        self._etags = ETagCache(host.cache_dir, host.secrets)

    def send(self, call: ApiCall) -> httpx.Response:
        """Send a call, and return a success or a read's redirect to another host.

        Anything else is raised as one of our errors. A write that holds a secret is not sent.
        """
        for text in _strings_in(call.body) if call.writes else ():
            self._secrets.refuse(text, "A text for GitHub")
        with self._throttle.one_at_a_time:
            if not call.repeatable:
                return self._follow_redirects(call)
            return retry_while_unknown(lambda: self._follow_redirects(call), self._clock)

    def _follow_redirects(self, call: ApiCall) -> httpx.Response:
        """Keep the method and body across redirects, and the token within GitHub's API."""
        credential = self._credentials.for_scope(call.scope)
        for _ in range(_MAX_REDIRECTS):
            response = self._send_within_limits(call, credential)
            if response.status_code == httpx.codes.UNAUTHORIZED and credential.renew():
                response = self._send_within_limits(call, credential)
            if response.is_success:
                return response
            if not response.has_redirect_location:
                raise error_for(response, str(call), credential.name)
            target = urljoin(call.url, response.headers["location"])
            if not same_origin(target, call.url):
                if call.method == "GET":
                    return response
                break
            call = replace(call, url=target)
        raise Unavailable(f"GitHub redirects {call} to nowhere usable. Check GITHUB_API_URL.")

    def _send_within_limits(self, call: ApiCall, credential: Credential) -> httpx.Response:
        name = credential.name
        limits = self._throttle.limits.setdefault(name, RateLimits(self._clock, name))
        reserve, points = (0, _POINTS_FOR_A_WRITE) if call.writes else (self._throttle.reserve, 1)
        for _ in range(_MAX_REFUSALS):
            limits.admit(call.resource, reserve, points)
            token = credential.token(call.scope)
            headers = {"Accept": call.accept, "Authorization": f"Bearer {token}"}
            response = self._send_once(call, headers)
            if not limits.refused(call.resource, response, _refusal_text(call, response)):
                return response
        raise limits.give_up()

    def _send_once(self, call: ApiCall, headers: dict[str, str]) -> httpx.Response:
        if call.writes:
            return self._send_paced(call, headers)
        if call.method == "GET" and call.cached:
            return self._send_conditionally(call, headers)
        self._sender.counts.graphql += call.resource == "GraphQL"
        return self._sender.send(call.method, call.url, headers, call.body)

    def _send_paced(self, call: ApiCall, headers: dict[str, str]) -> httpx.Response:
        if last_write := self._throttle.last_write:
            _wait_until(self._clock, last_write + _BETWEEN_WRITES, "writes are spaced out")
        self._sender.counts.writes += 1
        try:
            return self._sender.send(call.method, call.url, headers, call.body)
        finally:
            self._throttle.last_write = self._clock.now()

    def _send_conditionally(self, call: ApiCall, headers: dict[str, str]) -> httpx.Response:
        key = (call.url, call.accept, headers["Authorization"])
        cached = self._etags.find(*key)
        condition = {"If-None-Match": cached.etag} if cached else {}
        response = self._sender.send("GET", call.url, headers | condition)
        if cached and response.status_code == httpx.codes.NOT_MODIFIED:
            limits = {k: v for k, v in response.headers.items() if k.startswith("x-ratelimit-")}
            return httpx.Response(200, headers=limits | {"link": cached.link}, content=cached.body)
        if response.status_code == httpx.codes.OK:
            self._etags.keep(*key, response)
        return response


@dataclass(frozen=True)
class _Quota:
    limit: int
    remaining: int
    reset: datetime


class RateLimits:
    """What one credential has left, as learnt from the responses so far."""

    def __init__(self, clock: Clock, credential: str) -> None:
        self._clock = clock
        self._credential = credential
        self._quotas: dict[Resource, _Quota] = {}
        self._recent: deque[datetime] = deque(maxlen=_REQUESTS_A_MINUTE)
        self._refusals_in_a_row = 0
        self._paused_until = clock.now()

    def admit(self, resource: Resource, reserve: float, points: int) -> None:
        """Wait until a request may go. Raises RateLimited if that is too far off.

        `reserve` is the share of the primary limit to leave, and `points` the request's weight in
        the secondary one.
        """
        self._wait(self._paused_until, f"GitHub's secondary rate limit holds {self._credential}")
        quota = self._quotas.get(resource)
        if quota and quota.reset > self._clock.now():
            limit = f"The {resource} rate limit of {self._credential}"
            if quota.remaining == 0:
                self._wait(quota.reset + timedelta(seconds=1), f"{limit} is used up")
            elif quota.remaining <= reserve * quota.limit:
                cause = f"{limit} is down to the reserve for its other users"
                raise RateLimited(cause, quota.reset)
        if len(self._recent) == self._recent.maxlen:
            _wait_until(self._clock, self._recent[0] + _MINUTE, "the last minute was full")
        self._recent.extend([self._clock.now()] * points)

    def refused(self, resource: Resource, response: httpx.Response, refusal: str) -> bool:
        """Note what a response says about the limits, and return whether one of them stopped it."""
        quota = _quota(response.headers)
        if quota:
            self._quotas[resource] = quota
        retry_after = response.headers.get("retry-after", "") if refusal else ""
        used_up = bool(refusal and quota and quota.remaining == 0)
        if not (retry_after or used_up or "rate limit" in refusal or response.status_code == 429):
            self._refusals_in_a_row = 0
            return False
        now = self._clock.now()
        if retry_after.isdigit():
            self._paused_until = now + timedelta(seconds=int(retry_after))
        elif not (used_up and quota and quota.reset > now):
            self._paused_until = now + _MINUTE * 2 ** min(self._refusals_in_a_row, 6)
        self._refusals_in_a_row += 1
        return True

    def give_up(self) -> RateLimited:
        """Stop sending for a while after repeated refusals, and return the error to raise."""
        self._paused_until = max(self._paused_until, self._clock.now() + 2 * _MAX_WAIT)
        return RateLimited(f"GitHub keeps rate-limiting {self._credential}", self._paused_until)

    def _wait(self, until: datetime, cause: str) -> None:
        if until - self._clock.now() > _MAX_WAIT:
            raise RateLimited(cause, until)
        _wait_until(self._clock, until, cause)


def _wait_until(clock: Clock, moment: datetime, cause: str) -> None:
    if (seconds := (moment - clock.now()).total_seconds()) > 0:
        _log.debug("Waiting %.1f s: %s", seconds, cause)
        clock.sleep(seconds)


def _quota(headers: httpx.Headers) -> _Quota | None:
    values = [headers.get(f"x-ratelimit-{name}", "") for name in ("limit", "remaining", "reset")]
    if not all(value.isdigit() for value in values):
        return None
    limit, remaining, reset = map(int, values)
    return _Quota(limit, remaining, datetime.fromtimestamp(reset, UTC))


def _refusal_text(call: ApiCall, response: httpx.Response) -> str:
    """Return the words of a response that could be a rate limit. GraphQL's have status 200."""
    if response.status_code in {403, 429}:
        return error_message(response).lower()
    if call.resource == "GraphQL" and response.is_success and b'"errors"' in response.content:
        message = error_message(response).lower()
        return message if "rate limit" in message else ""
    return ""


def _strings_in(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _strings_in(item)
