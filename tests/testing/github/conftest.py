"""Fixtures for speaking plain HTTP to the fake GitHub."""

import ssl

import httpx
import pytest


@pytest.fixture(autouse=True)
def unrecorded(fake_github):
    """Record no requests: these tests send bad ones on purpose, and none is the product's."""
    fake_github.observers.clear()


@pytest.fixture
def repo(fake_github):
    """`acme/app`, with one file and a member who may only triage."""
    return fake_github.create_repo(
        "acme/app", {"app.py": "print('hello')\n"}, roles={"triager": "triage"}
    )


@pytest.fixture
def http_client(fake_github):
    """A function that makes an HTTP client for a token, with paths below acme/app."""
    made = []

    def connect(token, below="/repos/acme/app"):
        made.append(
            httpx.Client(
                base_url=fake_github.api_url + below,
                headers={"Authorization": f"Bearer {token}"} if token else {},
                verify=ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT),  # spares loading certificates
            )
        )
        return made[-1]

    yield connect
    for each in made:
        each.close()


@pytest.fixture
def bot(fake_github, repo, http_client):
    """An HTTP client with the workflow's token."""
    return http_client(fake_github.workflow_token(repo))


@pytest.fixture
def person(fake_github, repo, http_client):
    """An HTTP client with a maintainer's token."""
    return http_client(fake_github.personal_token())
