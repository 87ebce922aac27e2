import pytest

from tests.formats import samples


@pytest.fixture
def world(hub, squad):
    return samples.World(hub, squad)


def pytest_generate_tests(metafunc):
    """A module's tests open its `SCENE` as every version wrote it."""
    if "version" in metafunc.fixturenames:
        versions = samples.versions_with(metafunc.module.SCENE)
        assert versions, "run script/formats"
        metafunc.parametrize("version", versions)


@pytest.fixture
def repo(request, world, version):
    return world.restore(samples.read(version, request.module.SCENE))
