"""Tokens and Apps, and what each may do."""

from __future__ import annotations

import secrets
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta
from functools import cache
from typing import TYPE_CHECKING, Any

from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import rsa

from squad_fleet.testing.github.state.nodes import ACTIONS_BOT, FakeNode, FakeState

if TYPE_CHECKING:
    from squad_fleet.testing.github.state.repository import Repo

ROLES = ("none", "read", "triage", "write", "maintain", "admin")
WORKFLOW_PERMISSIONS = dict.fromkeys(
    ("actions", "checks", "contents", "issues", "pull_requests", "statuses"), "write"
)


@dataclass(frozen=True)
class FakeCredential:
    login: str
    """Empty for an anonymous caller."""
    budget: str
    """Credentials with the same budget share their rate limits."""
    hourly_limit: int = 5000
    permissions: Mapping[str, str] = field(default_factory=dict)
    owner: str = ""
    """The account on which an integration is installed; empty for a person."""
    repos: Sequence[Repo] | None = None
    """The part of that account's repositories which it covers; None for all."""
    expires_at: datetime | None = None

    @property
    def is_integration(self) -> bool:
        return self.login.endswith("[bot]")

    def covers(self, repo: Repo) -> bool:
        if self.repos is not None:
            return repo in self.repos
        return repo.owner.lower() == self.owner.lower()

    def role(self, repo: Repo) -> str:
        if self.is_integration and self.covers(repo):
            return "admin" if "administration" in self.permissions else "write"
        return repo.role_of(self.login)

    def has_role(self, repo: Repo, role: str) -> bool:
        return ROLES.index(self.role(repo)) >= ROLES.index(role)

    def permits(self, repo: Repo, scope: str, *, write: bool) -> bool:
        """Whether the token's own permissions allow it. A person is limited by role instead."""
        if not self.is_integration or (not write and (scope == "metadata" or not repo.private)):
            return True
        enough = {"write"} if write else {"read", "write"}
        return self.covers(repo) and self.permissions.get(scope) in enough

    def issue(self, world: FakeState) -> str:
        token = ("ghs_" if self.is_integration else "ghp_") + secrets.token_hex(18)
        world.account(self.login)
        world.credentials[token] = self
        return token


ANONYMOUS = FakeCredential("", "anonymous", hourly_limit=60)


def for_person(login: str, *, workflows: bool) -> FakeCredential:
    return FakeCredential(login, login, permissions={"workflows": "write"} if workflows else {})


def for_workflow(repo: Repo, permissions: Mapping[str, str]) -> FakeCredential:
    granted = {scope.replace("-", "_"): level for scope, level in permissions.items()}
    return FakeCredential(ACTIONS_BOT, f"actions {repo.id}", 1000, granted, repo.owner, [repo])


@dataclass(eq=False, repr=False)
class FakeApp(FakeNode):
    prefix = "A"
    world: FakeState
    slug: str
    permissions: Mapping[str, str]
    installations: dict[int, FakeCredential] = field(default_factory=dict)

    @property
    def login(self) -> str:
        return f"{self.slug}[bot]"

    @property
    def client_id(self) -> str:
        return f"Iv23li{self.id}"

    @property
    def key(self) -> rsa.RSAPrivateKey:
        return _key(self.slug)

    @property
    def private_key(self) -> str:
        return self.key.private_bytes(
            serialization.Encoding.PEM,
            serialization.PrivateFormat.TraditionalOpenSSL,
            serialization.NoEncryption(),
        ).decode()

    def install(self, owner: str, repos: Sequence[Repo] | None = None) -> int:
        number = self.world.next_id()
        self.installations[number] = FakeCredential(
            self.login, f"installation {number}", 5000, self.permissions, owner, repos
        )
        return number

    def installation_on(self, owner: str) -> int | None:
        found = (n for n, each in self.installations.items() if each.owner.lower() == owner.lower())
        return next(found, None)

    def token(self, owner: str, **narrowed: Any) -> str:
        """A new installation token, good for an hour."""
        installed = self.installations[self.installation_on(owner) or 0]
        expiry = self.world.now() + timedelta(hours=1)
        return replace(installed, expires_at=expiry, **narrowed).issue(self.world)


@cache
def _key(slug: str) -> rsa.RSAPrivateKey:
    return rsa.generate_private_key(public_exponent=65537, key_size=2048)
