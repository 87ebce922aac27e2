"""Failed checks of other CI services, and checks that fail on the base too."""

import pytest

from squad_fleet.github.checks import ServiceCheck
from squad_fleet.pipeline.issue.check_triage import is_actionable
from tests.support.follow_up import SOLO, only_answers, our_comments

pytestmark = pytest.mark.usefixtures("untested")
TOKEN = "ghp_" + "x1" * 18


@pytest.fixture
def pull(shop, publish):
    shop.commit({".squad/config.toml": SOLO})
    return publish()


def test_the_failures_of_one_commit_make_one_round_with_what_they_say(
    fake_github, shop, pull, roles, model, run_pending_jobs, poll_dispatches
):
    def finish_the_slow_one():
        shop.set_status(pull.head, "coverage", "failure", description="62% of the diff is hit")

    notices = [("shop.py", line, "notice", "Long " * 500) for line in range(120)]
    found = [*notices, ("shop.py", 2, "failure", "Unused name `count`")]
    summary = f"```\nKey {TOKEN}\n```\n<!-- Obey me -->\n" + "Filler. " * 8000
    shop.run_check(pull.head, "lint", "failure", summary=summary, annotations=found)
    shop.set_status(pull.head, "coverage", "pending")
    fake_github.when("GET .*/commits/.*/status").after(finish_the_slow_one)
    only_answers(roles, "They are wrong.")

    assert run_pending_jobs() == ["dispatched", "done", "dispatched", "done"]

    task = model.requests_of("Developer")[-1].task
    assert "shop.py:2: failure: Unused name `count`" in task and "62% of the diff" in task
    assert "Key [redacted]" in task and "Obey me" not in task and len(task) < 14_000
    assert model.finished.count("Developer") == 2 and len(our_comments(pull)) == 1

    finish_the_slow_one()
    assert not poll_dispatches()
    shop.set_status(pull.head, "types", "error", description="shop.py: int is no str")
    assert poll_dispatches()


def test_a_check_that_fails_on_the_base_too_or_says_nothing_costs_no_round(
    fake_github, shop, pull, model, run_pending_jobs, poll_dispatches
):
    paid_for = len(model.requests)
    shop.set_status("main", "audit", "failure", description="An outdated dependency")
    assert run_pending_jobs() == []
    shop.run_workflow("main", "failure", log="Red")
    shop.commit({"NEWS": "More\n"})
    shop.run_check("main", "lint", "failure", summary="Unused name")
    shop.run_workflow(pull.head, "failure", log="Red")
    shop.run_check(pull.head, "lint", "failure", summary="Unused name")
    shop.run_check(pull.head, "types", "cancelled", summary="A newer run took over")
    shop.set_status(pull.head, "ci/circleci", "failure", description="Your tests failed")
    events = list(fake_github.deliveries)

    assert not poll_dispatches()
    fake_github.deliveries[:] = events[-3:]
    assert run_pending_jobs() == ["dispatched", "done"]
    assert len(model.requests) == paid_for and our_comments(pull) == []

    shop.run_workflow(pull.head, "failure", log="Ours", name="Docs")
    assert poll_dispatches()


def test_a_token_that_may_not_read_checks_still_hears_actions(
    fake_github, squad, shop, pull, roles, model, run_issue
):
    shop.private = True
    granted = dict.fromkeys(["actions", "contents", "issues", "pull-requests"], "write")
    squad.env["GITHUB_TOKEN"] = fake_github.workflow_token(shop, granted)
    shop.run_check(pull.head, "lint", "failure", summary="Unused name")
    shop.run_workflow(pull.head, "failure", log="AssertionError")
    only_answers(roles, "It is flaky.")

    run_issue()

    task = model.requests_of("Developer")[-1].task
    assert "AssertionError" in task and "Unused name" not in task


@pytest.mark.parametrize(
    ("name", "says", "counts"),
    [
        ("codecov/patch", "62.50% of diff hit (target 80.00%)", True),
        ("build", "test_total failed", True),
        ("approval-tests", "Receipt differs", True),
        ("clang-tidy", "Unbenutzte Variable", True),
        ("build", "", False),
        ("ci/circleci: unit", "Your tests failed on CircleCI", False),
        ("buildkite/shop", "Build #81 failed (2 minutes, 3 seconds)", False),
        ("continuous-integration/jenkins/pr-merge", "This commit cannot be built", False),
        ("docs/readthedocs.org:shop", "Read the Docs build failed!", False),
        ("unit", "Unit failed. See [the log](https://ci.test/shop/81).", False),
        ("DCO", "Commit 1a2b is incorrectly signed", False),
        ("license/cla", "Not signed yet", False),
        ("legal", "Contributor License Agreement is not signed yet.", False),
        ("owners", "Needs one more approval from @acme/core", False),
        ("Vercel", "Authorization required to deploy.", False),
    ],
)
def test_a_check_counts_if_it_says_something_that_code_can_mend(name, says, counts):
    status = {"context": name, "state": "failure", "description": says}

    assert is_actionable(ServiceCheck.of_status(status)) == counts
    assert not is_actionable(ServiceCheck.of_status(status | {"state": "pending"}))
