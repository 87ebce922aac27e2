"""Fixtures for calling the GitHub client directly."""

from contextlib import ExitStack

import pytest

from squad_fleet.core.repos import IssueRef
from squad_fleet.github.client import GitHub
from squad_fleet.github.settings import GitHubSettings


@pytest.fixture
def repo(fake_github):
    """`acme/app`, with a writer and a member who may only triage."""
    return fake_github.create_repo("acme/app", roles={"writer": "write", "triager": "triage"})


@pytest.fixture
def connect(squad, fake_github, repo):
    """A function that opens a client as a new run would, by default with a new workflow token."""
    with ExitStack() as runs:

        def connect(token=None, env=None, **settings):
            host = squad.host(env=fake_github.environment(repo, token) | (env or {}))
            return runs.enter_context(GitHub(host, "acme/app", GitHubSettings(**settings)))

        yield connect


@pytest.fixture
def client(connect):
    """The product's GitHub client for `repo`."""
    return connect()


@pytest.fixture
def app_issue(repo):
    """An open issue in `repo`."""
    return repo.open_issue("Add export", "As CSV.")


@pytest.fixture
def issue_ref(app_issue):
    """The reference to `app_issue`."""
    return IssueRef("acme/app", app_issue.number)
