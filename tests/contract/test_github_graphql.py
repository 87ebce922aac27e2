"""Our queries, and the fake GitHub's schema, against @octokit/graphql-schema."""

import graphql
import pytest

from squad_fleet.testing.github.graphql_api import schema as fake_schema
from tests.support import recording
from tests.support.tools import package

pytestmark = pytest.mark.contract


@pytest.fixture(scope="module")
def real_schema():
    text = (package("@octokit/graphql-schema") / "schema.graphql").read_text()
    return graphql.build_schema(text, assume_valid=True, no_location=True)


def problems(schema, query):
    return [error.message for error in graphql.validate(schema, graphql.parse(query))]


def statements(schema):
    """Everything that a schema declares, as comparable lines."""
    for name, kind in schema.type_map.items():
        yield f"{type(kind).__name__} {name}"
        yield from (f"{name} implements {each}" for each in getattr(kind, "interfaces", ()))
        yield from (f"{name} includes {each}" for each in getattr(kind, "types", ()))
        yield from (f"{name}.{value}" for value in getattr(kind, "values", ()))
        for field_name, field in getattr(kind, "fields", {}).items():
            yield f"{name}.{field_name}: {field.type}"
            for argument_name, argument in getattr(field, "args", {}).items():
                yield f"{name}.{field_name}({argument_name}: {argument.type} = {default(argument)})"


def default(argument):
    node = argument.ast_node
    return node and node.default_value and graphql.print_ast(node.default_value)


def test_every_query_of_the_test_suite_is_valid(real_schema):
    queries = [
        each["json"]["query"] for each in recording.recorded() if each["route"] == "/graphql"
    ]
    assert queries, "no queries were recorded; run all of script/test"
    assert [(query, found) for query in queries if (found := problems(real_schema, query))] == []


@pytest.mark.parametrize(
    ("query", "problem"),
    [
        ("{ viewer { nickname } }", "Cannot query field 'nickname'"),
        ('{ repository(owner: "acme") { id } }', "is required"),
    ],
)
def test_a_wrong_query_is_caught(real_schema, query, problem):
    (found,) = problems(real_schema, query)
    assert problem in found


def test_the_schema_of_the_simulator_is_part_of_the_real_one(real_schema):
    assert set(statements(fake_schema())) - set(statements(real_schema)) == set()


def test_a_schema_that_differs_is_caught(real_schema):
    changed = graphql.build_schema(
        "type Query { viewer: User, node(id: ID): User } type User { id: ID! }"
    )
    assert set(statements(changed)) - set(statements(real_schema)) == {
        "Query.viewer: User",
        "Query.node: User",
        "Query.node(id: ID = None)",
    }
