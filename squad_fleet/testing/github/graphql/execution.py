"""Joins the schema to the resolvers."""

from datetime import datetime
from functools import cache, lru_cache
from importlib.resources import files
from typing import Any

import graphql
from graphql.pyutils import camel_to_snake

from squad_fleet.testing.github import payloads
from squad_fleet.testing.github.graphql import issues, lookups, pulls
from squad_fleet.testing.github.graphql.context import ResolverContext
from squad_fleet.testing.github.state.issues import FakeComment, FakeIssueEvent
from squad_fleet.testing.github.state.nodes import FakeAccount
from squad_fleet.testing.github.state.repository import Repo

# Keyed by `Type.field`, or by `field` for every type. Any other field is an attribute.
_RESOLVERS = lookups.RESOLVERS | issues.RESOLVERS | pulls.PULL_RESOLVERS
_TYPES = {
    "Job": "CheckRun",
    "Pull": "PullRequest",
    "Repo": "Repository",
    "Review": "PullRequestReview",
    "ReviewComment": "PullRequestReviewComment",
    "Status": "StatusContext",
    "Thread": "PullRequestReviewThread",
}
_snake = cache(camel_to_snake)


@cache
def schema() -> graphql.GraphQLSchema:
    return graphql.build_schema(files(__package__).joinpath("schema.graphql").read_text("utf-8"))


@lru_cache(maxsize=32)
def checked(query: str) -> graphql.DocumentNode:
    """Raises GraphQLError for the first thing that is wrong."""
    document = graphql.parse(query, no_location=True)
    for error in graphql.validate(schema(), document):
        raise error
    return document


def execute(
    query: graphql.DocumentNode, variables: dict[str, Any], context: ResolverContext
) -> graphql.ExecutionResult:
    return graphql.execute_sync(
        schema(), query, None, context, variables, field_resolver=_resolve, type_resolver=_type_of
    )


def _resolve(
    parent: Any, info: graphql.GraphQLResolveInfo[ResolverContext], **given: Any
) -> object:
    field, arguments = info.field_name, {_snake(name): value for name, value in given.items()}
    window = [arguments.pop(name, None) for name in ("first", "last", "after", "before")]
    if isinstance(parent, Repo):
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
            return issues.timeline_type(value)
    return _TYPES.get(type(value).__name__, type(value).__name__)
