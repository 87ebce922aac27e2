"""What happens to every GraphQL request: its validation, price, execution, time and errors."""

from datetime import datetime
from functools import cache, lru_cache
from importlib.resources import files
from typing import Any

import graphql
from graphql import DocumentNode, GraphQLError
from graphql.pyutils import camel_to_snake

from squad_fleet.testing.github import graphql_resolvers, payloads
from squad_fleet.testing.github.access import FakeRateLimits, caller
from squad_fleet.testing.github.exchanges import Exchange, HttpRejection, json_body, json_response
from squad_fleet.testing.github.graphql_resolvers import (
    FakeCommit,
    QueryCostEstimator,
    ResolverContext,
    typed_error,
)
from squad_fleet.testing.github.payloads import Json
from squad_fleet.testing.github.state.credentials import FakeCredential
from squad_fleet.testing.github.state.issues import (
    FakeComment,
    FakeIssue,
    FakeIssueEvent,
    FakeLabel,
)
from squad_fleet.testing.github.state.nodes import FakeAccount
from squad_fleet.testing.github.state.pulls import (
    FakePull,
    FakeReview,
    FakeReviewComment,
    FakeReviewThread,
)
from squad_fleet.testing.github.state.repository import (
    FakeCommitStatus,
    FakeJob,
    FakeRepo,
    FakeState,
)
from squad_fleet.testing.server import HttpRequest, HttpResponse

# Keyed by `Type.field`, or by `field` for every type. Any other field is an attribute.
_RESOLVERS = graphql_resolvers.RESOLVERS
_TYPES: dict[type, str] = {
    FakeCommit: "Commit",
    FakeCommitStatus: "StatusContext",
    FakeIssue: "Issue",
    FakeJob: "CheckRun",
    FakeLabel: "Label",
    FakePull: "PullRequest",
    FakeRepo: "Repository",
    FakeReview: "PullRequestReview",
    FakeReviewComment: "PullRequestReviewComment",
    FakeReviewThread: "PullRequestReviewThread",
}
_snake = cache(camel_to_snake)
TIMEOUT_SECONDS = 10
TIMEOUT_PENALTY = 10
"""Points that a timeout costs. GitHub says that there is one, but not how large."""


class GraphCall:
    """One GraphQL request."""

    def __init__(
        self,
        state: FakeState,
        limits: FakeRateLimits,
        request: HttpRequest,
        seconds_per_repo: float,
    ) -> None:
        self._state, self._limits, self._request = state, limits, request
        self._seconds_per_repo = seconds_per_repo
        self._seconds = 0.0
        self.exchange = Exchange("POST", "/graphql", json=json_body(request), route="/graphql")

    def answer(self) -> HttpResponse:
        """Charge and run the query. One that visits too many repositories times out."""
        with self._state.lock:
            credential = caller(self._state, self._request)
            if not credential.login:
                raise HttpRejection(401, "This endpoint requires you to be authenticated.")
            self.exchange.login = credential.login
            self._limits.count_request(credential, "/graphql", is_write=False)
            try:
                result = self._run(credential)
            except GraphQLError as error:
                result = {"errors": [_described(error)]}
            allowance = self._limits.allowance(credential, "graphql")
        self._state.clock.sleep(min(self._seconds, TIMEOUT_SECONDS))
        if self._seconds > TIMEOUT_SECONDS:
            allowance.used += TIMEOUT_PENALTY
            message = "Something went wrong while executing your query. This may be a timeout."
            return json_response(502, {"data": None, "errors": [{"message": message}]})
        return json_response(200, result, allowance.headers)

    def _run(self, credential: FakeCredential) -> Json:
        body = self.exchange.json or {}
        query, variables = self._validated(body.get("query", "")), body.get("variables") or {}
        cost = QueryCostEstimator(schema(), query, variables).estimate()
        allowance = self._limits.allowance(credential, "graphql")
        if not allowance.remaining:
            raise typed_error("RATE_LIMITED", f"API rate limit exceeded for {credential.budget}.")
        allowance.used += cost.points
        self.exchange.counted = True
        context = ResolverContext(self._state, credential, allowance, cost)
        data, errors = graphql.execute_sync(
            schema(),
            query,
            None,
            context,
            variables,
            field_resolver=_resolve,
            type_resolver=_type_of,
        )
        self._seconds = self._seconds_per_repo * max(len(context.visited), 1)
        return {"data": data} | ({"errors": list(map(_described, errors))} if errors else {})

    def _validated(self, query: str) -> DocumentNode:
        try:
            return _parse(query)
        except GraphQLError as error:
            self.exchange.unknown = error.message
            raise


@cache
def schema() -> graphql.GraphQLSchema:
    """Load the part of GitHub's schema that the fake serves."""
    return graphql.build_schema(files(__package__).joinpath("schema.graphql").read_text("utf-8"))


@lru_cache(maxsize=32)
def _parse(query: str) -> DocumentNode:
    """Parse and validate a query, raising the first thing that is wrong."""
    document = graphql.parse(query, no_location=True)
    for error in graphql.validate(schema(), document):
        raise error
    return document


def _resolve(
    parent: Any, info: graphql.GraphQLResolveInfo[ResolverContext], **given: Any
) -> object:
    field, arguments = info.field_name, {_snake(name): value for name, value in given.items()}
    window = [arguments.pop(name, None) for name in ("first", "last", "after", "before")]
    if isinstance(parent, FakeRepo):
        info.context.visited.add(parent)
    if resolver := _RESOLVERS.get(f"{info.parent_type.name}.{field}", _RESOLVERS.get(field)):
        value = resolver(parent, info.context, **arguments)
    elif isinstance(parent, dict):
        value = parent[_snake(field)]
    else:
        value = getattr(parent, _snake(field).removeprefix("is_"))
    if graphql.get_named_type(info.return_type).name.endswith("Connection"):
        return _page(value, *window)
    return payloads.timestamp(value) if isinstance(value, datetime) else value


def _page(
    items: list[object], first: int | None, last: int | None, after: str | None, before: str | None
) -> dict[str, object]:
    places = range(len(items))[int(after or -1) + 1 : int(before or len(items))][:first]
    places = places[-last:] if last else places
    page_info = {
        "start_cursor": str(places[0]) if places else None,
        "end_cursor": str(places[-1]) if places else None,
        "has_previous_page": places.start > 0,
        "has_next_page": places.stop < len(items),
    }
    nodes = items[places.start : places.stop]
    return {"nodes": nodes, "total_count": len(items), "page_info": page_info}


def _type_of(value: object, *_: object) -> str:
    match value:
        case dict():
            return str(value["__typename"])
        case FakeAccount():
            return value.kind
        case FakeIssueEvent() | FakeComment():
            return graphql_resolvers.timeline_type(value)
    return _TYPES.get(type(value), type(value).__name__)


def _described(error: GraphQLError) -> Json:
    if not isinstance(error.original_error, GraphQLError | None):
        raise error.original_error  # a bug in the fake must not pass for GitHub's answer
    place = {"path": error.path} if error.path else {}
    return (error.extensions or {}) | place | {"message": error.message}
