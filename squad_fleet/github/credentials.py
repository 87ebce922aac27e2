"""A GitHub App, which has one short-lived token for each owner that installed it."""

import subprocess
from datetime import datetime, timedelta
from functools import cached_property
from typing import Any, Protocol, Self
from urllib.parse import urlsplit

from squad_fleet.core.host import Host
from squad_fleet.core.repos import same_repo
from squad_fleet.core.retry import retrying
from squad_fleet.github import http
from squad_fleet.github.addresses import Addresses, same_origin
from squad_fleet.github.errors import BadCredentials, NotFound, OutcomeUnknown, Unavailable
from squad_fleet.github.http import HttpSender

_RENEW_EARLY = timedelta(minutes=5)


class GitHubApp:
    def __init__(self, host: Host, wire: HttpSender, api: str, client_id: str, key: str) -> None:
        self.host = host
        self._wire = wire
        self._api = api
        self._client_id = client_id
        self._key = key
        self._installations: dict[str, AppInstallation] = {}

    @classmethod
    def in_environment(cls, host: Host, wire: HttpSender, api: str) -> Self | None:
        client_id = host.env.get("SQUAD_APP_CLIENT_ID", "").strip()
        key = host.env.get("SQUAD_APP_PRIVATE_KEY", "").strip().replace("\\n", "\n")
        if bool(client_id) != bool(key):
            raise BadCredentials(
                "Set both SQUAD_APP_CLIENT_ID and SQUAD_APP_PRIVATE_KEY, or neither."
            )
        return cls(host, wire, api, client_id, key) if key else None

    @cached_property
    def login(self) -> str:
        return f"{self.call('GET', '/app')['slug']}[bot]"

    def installation(self, owner: str) -> "AppInstallation":
        return self._installations.setdefault(owner.casefold(), AppInstallation(self, owner))

    def call(self, method: str, path: str) -> Any:
        """As the App itself. Each of these calls can safely be repeated."""

        def attempt() -> Any:
            headers = {"Authorization": f"Bearer {self._signed_claim()}"}
            response = self._wire.send(method, self._api + path, headers, None)
            moved = response.headers.get("location", "")
            if response.status_code == 301 and same_origin(moved, self._api):
                response = self._wire.send(method, moved, headers, None)
            if not response.is_success:
                raise http.error_for(response, f"{method} {path}", "the App's key")
            return http.parse_body(response)

        try:
            return retrying(attempt, self.host.clock)
        except OutcomeUnknown as error:
            raise Unavailable(str(error)) from error

    def _signed_claim(self) -> str:
        import jwt

        issued = int(self.host.clock.now().timestamp()) - 60  # GitHub's clock may be behind ours
        claim = {"iss": self._client_id, "iat": issued, "exp": issued + 540}
        try:
            return jwt.encode(claim, self._key, algorithm="RS256")
        except (jwt.PyJWTError, ValueError, TypeError) as error:
            raise BadCredentials(
                "SQUAD_APP_PRIVATE_KEY is not a private key. Set it to the whole .pem file's text."
            ) from error


class AppInstallation:
    def __init__(self, app: GitHubApp, owner: str) -> None:
        self.name = f"the App's installation on {owner}"
        self._app = app
        self._token = ""
        self._expires: datetime | None = None

    def token(self, scope: str) -> str:
        if self._expires is None or self._expires - _RENEW_EARLY <= self._app.host.clock.now():
            issued = self._app.call("POST", f"/app/installations/{self._id(scope)}/access_tokens")
            self._token = issued["token"]
            self._expires = datetime.fromisoformat(issued["expires_at"])
            self._app.host.secrets.add("the App's token", self._token)
        return self._token

    def renew(self) -> bool:
        self._expires = None
        return True

    def _id(self, scope: str) -> int:
        kind = "repos" if "/" in scope else "users"  # organisations answer under /users too
        try:
            return int(self._app.call("GET", f"/{kind}/{scope}/installation")["id"])
        except NotFound as error:
            raise NotFound(f"The App is not installed on {scope}. Install it there.") from error


# SEAM: Chooses the credential for a repository: our own token at home, the fleet's elsewhere.
class Credential(Protocol):
    """Each one has rate limits of its own."""

    @property
    def name(self) -> str: ...

    def token(self, scope: str) -> str: ...

    def renew(self) -> bool:
        """Called when GitHub rejects the token; true if the next one will be new."""


class _FixedToken:
    def __init__(self, name: str, value: str) -> None:
        if not (value.isascii() and value.isprintable()) or " " in value:
            raise BadCredentials(f"{name} holds characters that no token has. Copy it again.")
        self.name = name
        self._value = value

    def token(self, scope: str) -> str:
        return self._value

    def renew(self) -> bool:
        return False


class Credentials:
    def __init__(self, host: Host, wire: HttpSender, urls: Addresses, home: str | None) -> None:
        """`home` is the repository that the fleet's credentials must not be used for."""
        self._host = host
        self._wire = wire
        self._urls = urls
        self._home = home

    def for_scope(self, scope: str) -> Credential:
        """`scope` is `owner/name`, or an owner alone."""
        if not scope or (self._home and same_repo(scope, self._home)):
            return self._own
        if self._fleet_token:
            return self._fleet_token
        return self.app.installation(scope.partition("/")[0]) if self.app else self._own

    @cached_property
    def app(self) -> GitHubApp | None:
        return GitHubApp.in_environment(self._host, self._wire, self._urls.api)

    @cached_property
    def _fleet_token(self) -> Credential | None:
        return self._from_environment("SQUAD_FLEET_TOKEN")

    @cached_property
    def _own(self) -> Credential:
        found = self._from_environment("GH_TOKEN") or self._from_environment("GITHUB_TOKEN")
        return found or self._from_gh()

    def _from_environment(self, name: str) -> Credential | None:
        value = self._host.env.get(name, "").strip()
        return _FixedToken(name, value) if value else None

    def _from_gh(self) -> Credential:
        missing = BadCredentials("There is no GitHub token. Set GH_TOKEN, or run `gh auth login`.")
        try:
            token = subprocess.run(
                ["gh", "auth", "token", "--hostname", urlsplit(self._urls.server).netloc],
                env={"PATH": ""} | dict(self._host.env),
                stdin=subprocess.DEVNULL,
                capture_output=True,
                text=True,
                timeout=30,
                check=True,
            ).stdout.strip()
        except (OSError, subprocess.SubprocessError) as error:
            raise missing from error
        if not token:
            raise missing
        self._host.secrets.add("the token of gh", token)
        return _FixedToken("the token of gh", token)
