import pytest

from tests.support.repos import make_repo


@pytest.fixture
def on_github(hub, squad):
    def create(files):
        repo = hub.create_repo("acme/app", files)
        repo.clone(squad.cwd)
        squad.env |= hub.environment(repo)
        return repo

    return create


@pytest.fixture
def locally(squad):
    return lambda files: make_repo(squad.cwd, files)
