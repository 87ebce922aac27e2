import pytest

from tests.fleet.squads import Squads


@pytest.fixture
def squads(hub, squad, tmp_path):
    return Squads(hub, squad, tmp_path)
