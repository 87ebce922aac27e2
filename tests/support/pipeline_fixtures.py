"""A small project with a bug, on the simulator, and an issue that reports it."""

import pytest

from tests.support.shop import ISSUE_BODY, ISSUE_TITLE, SHOP, Scripts


@pytest.fixture
def roles(model):
    return Scripts(model)


@pytest.fixture
def shop(hub, squad):
    """The repository `acme/shop`, cloned into the directory in which `squad` runs."""
    repo = hub.create_repo("acme/shop", SHOP)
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
