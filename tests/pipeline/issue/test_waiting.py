"""Issues that cannot be taken up at once: for budget, for a lease, or for GitHub to catch up."""

import pytest

from squad_fleet.testing.model.steps import costing, result
from tests.crash.spend import PRICED
from tests.support.follow_up import during_turn, our_comments
from tests.support.polling import DAY
from tests.support.shop import UNTESTED

pytestmark = pytest.mark.usefixtures("untested")


def test_beyond_the_daily_budget_issues_wait_say_so_and_go_on_in_turn(
    runner, shop, model, clock, run_pending_jobs
):
    runner.install(shop)
    config = f"{UNTESTED}budget = 1\ndaily_budget = 0.641\n{PRICED}"
    shop.commit({".squad/config.toml": config, ".github/workflows/squad-fleet.yml": "on: schedule"})
    model.script("Product Owner", costing(result(size="large", questions=["Why?"]), 64_000))
    issues = [shop.open_issue(f"Task {number}") for number in range(3)]
    clock.sleep(60)
    for issue in issues:
        issue.label("squad-ready")

    assert run_pending_jobs() == ["needs_answers", "waiting", "waiting"]
    status = our_comments(issues[2])[0]
    assert "waiting for budget" in status and "daily_budget" in status and "poll resumes" in status
    assert runner.tick(shop).status == 0 and run_pending_jobs() == []

    issues[1].unlabel("squad-ready")
    clock.sleep(DAY)
    runner.tick(shop)

    assert run_pending_jobs() == ["needs_answers"]
    assert ["Task 0" in model.requests[0].task, "Task 2" in model.requests[1].task] == [True, True]


@pytest.mark.parametrize("by", ["label", "poll"])
def test_a_lease_is_taken_over_as_soon_as_its_actions_run_has_ended(
    squad, fake_github, runner, shop, issue, roles, relabel, run_pending_jobs, tmp_path, by
):
    def take_up():
        if by == "label":
            issue.unlabel("squad-ready")
            relabel()
        else:
            runner.tick(shop)
        return run_pending_jobs()

    runner.install(shop)
    ref, held = "refs/squad/issues/1", []
    roles.product_owner(during_turn(lambda: held.append(shop.git.refs()[ref])), questions=["Why?"])
    labelled = next(each for each in fake_github.take_deliveries() if each.action == "labeled")
    env = fake_github.event_environment(labelled, tmp_path) | {"HOME": str(tmp_path)}
    squad("event", env=env)
    shop.git.set_ref(ref, held[0])  # as a runner leaves it that dies
    issue.label("squad-ready")
    fake_github.take_deliveries()

    assert take_up() == []
    fake_github.end_run(env, "failure")
    assert take_up() == ["needs_answers"]


@pytest.mark.parametrize(("lag", "outcome"), [(5, "needs_answers"), (600, "waiting")])
def test_a_label_whose_event_is_not_listed_yet_blames_nobody(
    fake_github, runner, shop, roles, clock, lag, outcome
):
    roles.product_owner(questions=["Why?"])
    issue = shop.open_issue("Task")
    clock.sleep(600)
    fake_github.state.lag = lag
    issue.label("squad-ready")

    (job,) = runner.drain()

    assert (job.status, job.outcome) == (0, outcome)
    assert "write access" not in job.stderr + job.summary
