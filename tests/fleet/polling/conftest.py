import pytest


@pytest.fixture(params=["graphql", "rest"])
def either_api(request, hub):
    """The REST fallback must tell the same story as GraphQL."""
    if request.param == "rest":
        hub.when("graphql", times=None).fail(404)


@pytest.fixture
def pair(squads):
    """`web` has delegated to `api`, from a tracking issue."""
    web, api = squads("web", "api")
    assert web("delegate", "api", "Add an endpoint").status == 0
    return web, api
