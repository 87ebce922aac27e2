"""Chooses the credential for a repository: our token for our own, the fleet's for others.

The fleet's is `SQUAD_FLEET_TOKEN`, or a GitHub App with one short-lived token for each owner.
"""

import subprocess
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from functools import cached_property
from typing import Any
from urllib.parse import urlsplit

from squad_fleet.core.host import Host
from squad_fleet.core.repos import same_repo
from squad_fleet.github import http
from squad_fleet.github.addresses import Addresses, same_origin
from squad_fleet.github.errors import BadCredentials, NotFound, retry_while_unknown
from squad_fleet.github.http import HttpSender

_RENEW_EARLY = timedelta(minutes=5)


class Credential:
    """A token, with rate limits of its own. Messages call it by its `name`: `GITHUB_TOKEN`."""

    def __init__(self, name: str, token: str) -> None:
        if not (token.isascii() and token.isprintable()) or " " in token:
            raise BadCredentials(f"{name} holds characters that no token has. Copy it again.")
        self.name = name
        self._token = token

    def token(self, scope: str) -> str:
        """Return a valid token for a repository or an owner."""
        return self._token

    def renew(self) -> bool:
        """Drop a token that GitHub has rejected, and say whether the next one will be new."""
        return False


@dataclass
class Credentials:
    """The credentials in the environment, each read when it is first needed."""

    host: Host = field(repr=False)
    sender: HttpSender
    urls: Addresses
    own_repo: str | None
    """The repository that the fleet's credentials must not be used for."""

    def for_scope(self, scope: str) -> Credential:
        """Choose the credential for `owner/name`, or for an owner alone."""
        if not scope or (self.own_repo and same_repo(scope, self.own_repo)):
            return self._own
        if self._fleet_token:
            return self._fleet_token
        return self.app.installation(scope.partition("/")[0]) if self.app else self._own

    @cached_property
    def app(self) -> "GitHubApp | None":
        """The fleet's App, if the `SQUAD_APP_*` variables name one."""
        client_id = self.host.env.get("SQUAD_APP_CLIENT_ID", "").strip()
        key = self.host.env.get("SQUAD_APP_PRIVATE_KEY", "").strip().replace("\\n", "\n")
        if bool(client_id) != bool(key):
            raise BadCredentials(
                "Set both SQUAD_APP_CLIENT_ID and SQUAD_APP_PRIVATE_KEY, or neither."
            )
        return GitHubApp(self.host, self.sender, self.urls.api, client_id, key) if key else None

    @cached_property
    def _fleet_token(self) -> Credential | None:
        return self._from_environment("SQUAD_FLEET_TOKEN")

    @cached_property
    def _own(self) -> Credential:
        found = self._from_environment("GH_TOKEN") or self._from_environment("GITHUB_TOKEN")
        return found or self._from_gh()

    def _from_environment(self, name: str) -> Credential | None:
        value = self.host.env.get(name, "").strip()
        return Credential(name, value) if value else None

    def _from_gh(self) -> Credential:
        missing = BadCredentials("There is no GitHub token. Set GH_TOKEN, or run `gh auth login`.")
        try:
            token = subprocess.run(
                ["gh", "auth", "token", "--hostname", urlsplit(self.urls.server).netloc],
                env={"PATH": ""} | dict(self.host.env),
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
        self.host.secrets.add("the token of gh", token)
        return Credential("the token of gh", token)


@dataclass
class GitHubApp:
    """A GitHub App, which signs its own requests to obtain its installations' tokens."""

    host: Host = field(repr=False)
    sender: HttpSender
    api: str
    client_id: str
    key: str = field(repr=False)
    _installations: dict[str, "AppInstallation"] = field(default_factory=dict)

    @cached_property
    def login(self) -> str:
        """The bot account as which the App writes."""
        return f"{self.call('GET', '/app')['slug']}[bot]"

    def installation(self, owner: str) -> "AppInstallation":
        """Return the App's credential for the repositories of one owner."""
        return self._installations.setdefault(owner.casefold(), AppInstallation(self, owner))

    def call(self, method: str, path: str) -> Any:
        """Send a request as the App itself, retrying it: each of these can safely be repeated.

        It goes past the transport, which is waiting for the token that these requests obtain.
        """

        def attempt() -> Any:
            headers = {"Authorization": f"Bearer {self._signed_jwt()}"}
            response = self.sender.send(method, self.api + path, headers)
            moved = response.headers.get("location", "")
            if response.status_code == 301 and same_origin(moved, self.api):
                response = self.sender.send(method, moved, headers)
            if not response.is_success:
                raise http.error_for(response, f"{method} {path}", "the App's key")
            return http.parse_body(response)

        return retry_while_unknown(attempt, self.host.clock)

    def _signed_jwt(self) -> str:
        import jwt

        issued = int(self.host.clock.now().timestamp()) - 60  # GitHub's clock may be behind ours
        claim = {"iss": self.client_id, "iat": issued, "exp": issued + 540}
        try:
            return jwt.encode(claim, self.key, algorithm="RS256")
        except (jwt.PyJWTError, ValueError, TypeError) as error:
            raise BadCredentials(
                "SQUAD_APP_PRIVATE_KEY is not a private key. Set it to the whole .pem file's text."
            ) from error


class AppInstallation(Credential):
    """The App's credential for one owner."""

    def __init__(self, app: GitHubApp, owner: str) -> None:
        super().__init__(f"the App's installation on {owner}", token="")
        self.app = app
        self._expires: datetime | None = None

    def token(self, scope: str) -> str:
        """Return the current token, obtaining a new one shortly before it expires."""
        if self._expires is None or self._expires - _RENEW_EARLY <= self.app.host.clock.now():
            path = f"/app/installations/{self._installation_id(scope)}/access_tokens"
            issued = self.app.call("POST", path)
            self._token = issued["token"]
            self._expires = datetime.fromisoformat(issued["expires_at"])
            self.app.host.secrets.add("the App's token", self._token)
        return self._token

    def renew(self) -> bool:
        """Make the next call obtain a new token."""
        self._expires = None
        return True

    def _installation_id(self, scope: str) -> int:
        kind = "repos" if "/" in scope else "users"  # organisations answer under /users too
        try:
            return int(self.app.call("GET", f"/{kind}/{scope}/installation")["id"])
        except NotFound as error:
            raise NotFound(f"The App is not installed on {scope}. Install it there.") from error
