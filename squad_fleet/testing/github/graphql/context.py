"""What every resolver is given."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from graphql import GraphQLError

from squad_fleet.testing.github.access import FakeAllowance
from squad_fleet.testing.github.state.credentials import FakeCredential
from squad_fleet.testing.github.state.nodes import FakeState
from squad_fleet.testing.github.state.repository import Repo

Resolver = Callable[..., Any]
"""Takes the parent, the Context, and the field's arguments under their names in snake case."""


def typed_error(kind: str, message: str) -> GraphQLError:
    return GraphQLError(message, extensions={"type": kind})


@dataclass
class QueryCost:
    fetches: int = 0
    nodes: int = 0

    @property
    def points(self) -> int:
        return max(round(self.fetches / 100), 1)


@dataclass
class ResolverContext:
    world: FakeState
    credential: FakeCredential
    allowance: FakeAllowance
    cost: QueryCost
    visited: set[Repo] = field(default_factory=set)
    """Each takes time."""

    def sees(self, repo: Repo) -> bool:
        return self.credential.has_role(repo, "read")

    def require(self, repo: Repo, *scopes: str) -> None:
        if not all(self.credential.permits(repo, scope, write=False) for scope in scopes):
            raise typed_error("FORBIDDEN", "Resource not accessible by integration")
