from contextlib import ExitStack

import pytest

from squad_fleet.core.repos import IssueRef
from squad_fleet.github.client import GitHub
from squad_fleet.github.settings import GitHubSettings


@pytest.fixture
def repo(hub):
    return hub.create_repo("acme/app", roles={"writer": "write", "triager": "triage"})


@pytest.fixture
def connect(squad, hub, repo):
    """A new run: by default with a new workflow token for `repo`."""
    with ExitStack() as runs:

        def connect(token=None, env=None, **settings):
            host = squad.host(env=hub.environment(repo, token) | (env or {}))
            return runs.enter_context(GitHub(host, "acme/app", GitHubSettings(**settings)))

        yield connect


@pytest.fixture
def github(connect):
    return connect()


@pytest.fixture
def issue(repo):
    return repo.open_issue("Add export", "As CSV.")


@pytest.fixture
def ref(issue):
    return IssueRef("acme/app", issue.number)
