"""Chooses the credential for a repository: our own token at home, the fleet's elsewhere."""

import subprocess
from functools import cached_property
from typing import Protocol
from urllib.parse import urlsplit

from squad_fleet.core.host import Host
from squad_fleet.core.repos import same_repo
from squad_fleet.github.addresses import Addresses
from squad_fleet.github.app import GitHubApp
from squad_fleet.github.errors import BadCredentials
from squad_fleet.github.wire import HttpSender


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
