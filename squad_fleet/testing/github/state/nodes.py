"""The register of everything that exists."""

from __future__ import annotations

import itertools
import threading
from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, ClassVar, TypeVar

from squad_fleet.core.host import Clock

if TYPE_CHECKING:
    from squad_fleet.testing.github.state.credentials import FakeApp, FakeCredential
    from squad_fleet.testing.github.state.pulls import Pull
    from squad_fleet.testing.github.state.repository import Repo

MAINTAINER = "maintainer"
ACTIONS_BOT = "github-actions[bot]"


@dataclass(eq=False, repr=False)
class FakeNode:
    """Anything that has an id. `World.add` fills these fields."""

    prefix: ClassVar[str]
    id: int = field(init=False)
    created_at: datetime = field(init=False)
    updated_at: datetime = field(init=False)

    @property
    def node_id(self) -> str:
        return f"{self.prefix}_{self.id}"


N = TypeVar("N", bound=FakeNode)


@dataclass(eq=False)
class FakeAccount(FakeNode):
    prefix = "U"
    login: str
    kind: str
    """User, Organization or Bot."""
    deleted: bool = False
    repos: list[Repo] = field(default_factory=list, repr=False)


@dataclass(frozen=True)
class FakeWebhook:
    """Something that a webhook could report. `subjects` are keyed as in its payload."""

    name: str
    action: str | None
    repo: Repo
    by: str
    subjects: dict[str, object]


@dataclass(eq=False, repr=False)
class FakeState:
    url: str
    directory: Path
    clock: Clock
    announce: Callable[[FakeWebhook], None]
    nodes: dict[int, FakeNode] = field(default_factory=dict)
    accounts: dict[str, FakeAccount] = field(default_factory=dict)
    names: dict[str, Repo] = field(default_factory=dict)
    """Repositories by lower-case name, former names included."""
    credentials: dict[str, FakeCredential] = field(default_factory=dict)
    pulls: list[Pull] = field(default_factory=list)
    apps: list[FakeApp] = field(default_factory=list)

    def __post_init__(self) -> None:
        self.lock = threading.RLock()
        self.api_url = f"{self.url}/api/v3"
        self._ids = itertools.count(5_000_000_001)  # never mistaken for a number, and over 32 bits

    def now(self) -> datetime:
        return self.clock.now().replace(microsecond=0)

    def next_id(self) -> int:
        return next(self._ids)

    def add(self, node: N) -> N:
        node.id = self.next_id()
        node.created_at = node.updated_at = self.now()
        self.nodes[node.id] = node
        return node

    def account(self, login: str, kind: str = "User") -> FakeAccount:
        """An account exists from its first mention."""
        if login.lower() not in self.accounts:
            kind = "Bot" if login.endswith("[bot]") else kind
            self.accounts[login.lower()] = self.add(FakeAccount(login, kind))
        return self.accounts[login.lower()]

    def find_repo(self, name: str) -> Repo | None:
        repo = self.names.get(name.lower())
        return repo if repo and repo.id in self.nodes else None

    def repos_of(self, owner: str) -> list[Repo]:
        return self.account(owner, "Organization").repos
