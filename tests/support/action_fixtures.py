import pytest

from tests.support.events import Runner


@pytest.fixture
def runner(squad, hub, tmp_path_factory):
    return Runner(squad, hub, tmp_path_factory.mktemp("runner"))
