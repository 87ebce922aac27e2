"""The roles' `test` tool."""

import pytest

from squad_fleet.testing.model import steps
from tests.support.repos import commit
from tests.support.shop import NEW_TEST, TESTS

OTHER = TESTS.replace("TotalTest", "OtherTest")


@pytest.fixture
def answer_to(run_locally, local_shop, roles, model):
    """A function that has the Developer call the tool before its fix, and gives the answer."""

    def call(*tests):
        commit(local_shop, {"test_other.py": OTHER, ".squad/config.toml": None})
        written = steps.write("test_shop.py", TESTS + NEW_TEST)
        roles.developer(written, steps.call("test", tests=list(tests)), roles.fix())
        roles.rest_in_brief()
        run_locally("Count quantities", "--until", "dev", expect="paused")
        return model.requests_of("Developer")[2].last_output

    return call


def test_only_the_named_file_runs_on_the_work_so_far(answer_to):
    answer = answer_to("test_shop.py")
    assert answer.startswith("1 passed, 1 failed, 0 skipped.")
    assert "test_quantities" in answer and "3 != 6" in answer


def test_without_names_all_tests_run(answer_to):
    assert answer_to().startswith("2 passed, 1 failed")


def test_a_name_that_matches_nothing_is_refused(answer_to):
    assert "No test file matches 'test_cart.py'" in answer_to("test_cart.py")
