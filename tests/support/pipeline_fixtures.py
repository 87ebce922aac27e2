"""A small project with a bug, on the simulator, and an issue that reports it."""

import pytest

from tests.support.shop import ISSUE_BODY, ISSUE_TITLE, SHOP, UNTESTED, Scripts


@pytest.fixture
def roles(model):
    return Scripts(model)


@pytest.fixture
def untested():
    """Leaves the shop without a test command, which saves time where evidence is not at stake."""


@pytest.fixture
def shop(hub, squad, request):
    """The repository `acme/shop`, cloned into the directory in which `squad` runs."""
    untested = {".squad/config.toml": UNTESTED} if "untested" in request.fixturenames else {}
    repo = hub.create_repo("acme/shop", SHOP | untested)
    repo.clone(squad.cwd)
    squad.env |= hub.environment(repo)
    return repo


@pytest.fixture
def issue(shop, clock):
    opened = shop.open_issue(ISSUE_TITLE, ISSUE_BODY, by="reporter")
    clock.sleep(60)
    opened.label("squad-ready")
    clock.sleep(60)
    return opened
