"""What every resolver is given, and the price of a query."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import graphql
from graphql import GraphQLError

from squad_fleet.testing.github.access import FakeAllowance
from squad_fleet.testing.github.state.credentials import FakeCredential
from squad_fleet.testing.github.state.issues import RepoBase
from squad_fleet.testing.github.state.repository import FakeRepo, FakeState

Resolver = Callable[..., Any]
"""A function of the parent, the context, and the field's arguments, named in snake case."""
LARGEST_PAGE = 100
MOST_NODES = 500_000


def typed_error(kind: str, message: str) -> GraphQLError:
    """Build an error with GitHub's `type`, such as `NOT_FOUND`."""
    return GraphQLError(message, extensions={"type": kind})


@dataclass
class QueryCost:
    """How many pages and nodes a query could fetch at most."""

    fetches: int = 0
    nodes: int = 0

    @property
    def points(self) -> int:
        """Its price against the rate limit."""
        return max(round(self.fetches / 100), 1)


@dataclass
class ResolverContext:
    """The caller and the running totals of one query."""

    state: FakeState
    credential: FakeCredential
    allowance: FakeAllowance
    cost: QueryCost
    visited: set[FakeRepo] = field(default_factory=set)
    """The repositories that the query has touched, each of which takes time."""

    def sees(self, repo: RepoBase) -> bool:
        """Tell whether the caller may read the repository."""
        return self.credential.has_role(repo, "read")

    def require(self, repo: RepoBase, *scopes: str) -> None:
        """Raise `FORBIDDEN` unless the token may read each of these scopes."""
        if not all(self.credential.permits(repo, scope, write=False) for scope in scopes):
            raise typed_error("FORBIDDEN", "Resource not accessible by integration")


class QueryCostEstimator:
    """A walk over a query that prices it from its page sizes, as GitHub does before it runs."""

    def __init__(
        self, schema: graphql.GraphQLSchema, query: graphql.DocumentNode, variables: dict[str, Any]
    ) -> None:
        self._schema, self._query, self._variables = schema, query, variables
        self._fragments = {
            each.name.value: each
            for each in query.definitions
            if isinstance(each, graphql.FragmentDefinitionNode)
        }
        self._cost = QueryCost()

    def estimate(self) -> QueryCost:
        """Return the cost, or raise `GraphQLError` for a query that GitHub would not run."""
        for each in self._query.definitions:
            if isinstance(each, graphql.OperationDefinitionNode):
                self._walk(each.selection_set, self._schema.query_type, 1)
        if self._cost.nodes > MOST_NODES:
            message = f"This query requests up to {self._cost.nodes:,} possible nodes"
            raise typed_error(
                "MAX_NODE_LIMIT_EXCEEDED", f"{message}, over the limit of {MOST_NODES:,}."
            )
        return self._cost

    def _walk(self, selections: graphql.SelectionSetNode, parent: Any, count: int) -> None:
        for node in selections.selections:
            if isinstance(node, graphql.FragmentSpreadNode):
                self._enter(self._fragments[node.name.value], parent, count)
            elif isinstance(node, graphql.InlineFragmentNode):
                self._enter(node, parent, count)
            elif isinstance(node, graphql.FieldNode) and node.selection_set:
                kind = graphql.get_named_type(parent.fields[node.name.value].type)
                self._walk(node.selection_set, kind, count * self._fan_out(node, kind.name, count))

    def _enter(self, fragment: Any, parent: Any, count: int) -> None:
        condition = fragment.type_condition
        kind = self._schema.get_type(condition.name.value) if condition else parent
        self._walk(fragment.selection_set, kind, count)

    def _fan_out(self, field: graphql.FieldNode, kind: str, count: int) -> int:
        arguments = {each.name.value: self._value(each.value) for each in field.arguments or ()}
        if "ids" in arguments:
            return self._within_limit(len(arguments["ids"]), field)
        if not kind.endswith("Connection"):
            return 1
        size = arguments.get("first") or arguments.get("last") or 0
        if not size and not _asks_only_for_count(field):
            message = (
                f"You must provide a `first` or `last` value to paginate `{field.name.value}`."
            )
            raise typed_error("MISSING_PAGINATION_BOUNDARIES", message)
        self._cost.fetches += count
        self._cost.nodes += count * size
        return self._within_limit(size, field)

    def _value(self, node: graphql.ValueNode) -> Any:
        if isinstance(node, graphql.VariableNode):
            return self._variables.get(node.name.value)
        return graphql.value_from_ast_untyped(node)

    def _within_limit(self, size: int, field: graphql.FieldNode) -> int:
        if size > LARGEST_PAGE:
            message = f"Requesting {size} records on `{field.name.value}` exceeds the limit of 100."
            raise typed_error("EXCESSIVE_PAGINATION", message)
        return size


def _asks_only_for_count(field: graphql.FieldNode) -> bool:
    selections = field.selection_set.selections if field.selection_set else ()
    return all(graphql.print_ast(node) == "totalCount" for node in selections)
