"""A GitHub App, which has one short-lived token for each owner that installed it."""

from datetime import datetime, timedelta
from functools import cached_property
from typing import Any, Self

from squad_fleet.core.host import Host
from squad_fleet.core.retry import retrying
from squad_fleet.github import http
from squad_fleet.github.addresses import same_origin
from squad_fleet.github.errors import BadCredentials, NotFound, OutcomeUnknown, Unavailable
from squad_fleet.github.wire import HttpSender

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
