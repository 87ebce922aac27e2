import ssl

import httpx
import pytest


@pytest.fixture
def hub(hub):
    """These tests send bad requests on purpose, and none of them is the product's."""
    hub.observers.clear()
    return hub


@pytest.fixture
def repo(hub):
    return hub.create_repo("acme/app", {"app.py": "print('hello')\n"}, roles={"triager": "triage"})


@pytest.fixture
def client(hub):
    """Makes an HTTP client for a token. Relative paths lie below acme/app."""
    made = []

    def connect(token, below="/repos/acme/app"):
        made.append(
            httpx.Client(
                base_url=hub.api_url + below,
                headers={"Authorization": f"Bearer {token}"} if token else {},
                verify=ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT),  # spares loading certificates
            )
        )
        return made[-1]

    yield connect
    for each in made:
        each.close()


@pytest.fixture
def bot(hub, repo, client):
    return client(hub.workflow_token(repo))


@pytest.fixture
def person(hub, repo, client):
    return client(hub.personal_token())
