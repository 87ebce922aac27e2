"""The sample project in a repository that has no remote, and `squad run` in it."""

import pytest

from tests.support.repos import make_repo
from tests.support.shop import SHOP


@pytest.fixture
def local_shop(squad):
    return make_repo(squad.cwd, SHOP)


@pytest.fixture
def run_locally(squad, local_shop, model):
    def run(*arguments, expect="done", **host):
        result = squad("run", *arguments, "--json", **host)
        assert result.stdout and result.json["outcome"] == expect, result.stdout + result.stderr
        return result

    return run
