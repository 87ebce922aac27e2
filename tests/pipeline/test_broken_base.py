"""No role is paid on a base whose tests say nothing, until a person asks again."""

import pytest

from tests.support.follow_up import our_comments
from tests.support.repos import commit, write
from tests.support.shop import CONFIG

BROKEN = {"shop.py": "import missing_module\n"}
STILL_BROKEN = {".squad/config.toml": CONFIG.replace("-v", "-v -b")}


@pytest.fixture
def broken_shop(shop, runner):
    runner.install(shop)
    shop.commit(BROKEN, "chore: break the build")


@pytest.mark.usefixtures("broken_shop")
def test_only_a_new_label_has_the_work_go_ahead(
    fake_github, runner, shop, issue, roles, model, relabel, poll_dispatches, run_pending_jobs
):
    (labelled,) = [each for each in fake_github.take_deliveries() if each.action == "labeled"]
    assert runner.run(labelled).outcome == "failed"
    (comment,) = our_comments(issue)
    assert "```" in comment and "FAILED (errors=1)" in comment
    assert "`squad verify --propose`" in comment and "apply `squad-ready` again" in comment

    assert runner.run(labelled).outcome == "failed"
    assert not poll_dispatches()
    assert model.requests == []

    roles.product_owner(questions=["Which module?"])
    shop.commit({"README.md": "# Unrelated\n"}, "docs: retitle")
    relabel()
    assert run_pending_jobs() == ["needs_answers"]

    shop.commit(STILL_BROKEN, "chore: buffer")
    issue.comment("None is needed.")
    roles.product_owner().rest()
    assert run_pending_jobs()[-1] == "done"
    assert "The base commit is broken" in model.requests_of("Developer")[0].system
    assert "| Base | Broken before the change." in shop.pulls[0].body


@pytest.mark.usefixtures("broken_shop")
def test_a_failed_attempt_to_mend_the_config_stops_again_and_a_repeated_command_goes_ahead(
    shop, roles, model, relabel, run_issue
):
    run_issue(expect="failed")
    shop.commit(STILL_BROKEN, "chore: buffer")
    relabel()
    run_issue(expect="failed")
    assert model.requests == []

    roles.product_owner(questions=["Which module?"])
    run_issue(expect="needs_answers")


def test_local_tasks_go_ahead_when_the_command_is_repeated(local_shop, run_locally, roles, model):
    commit(local_shop, BROKEN)
    tasks = ("mend the build", "count every item", "--until", "po")
    run_locally("another task", expect="failed")
    stopped = run_locally(*tasks, expect="failed")
    assert "FAILED (errors=1)" in stopped.stderr and "run this command again" in stopped.stderr
    write(local_shop, STILL_BROKEN)
    run_locally(*tasks, expect="failed")
    assert model.requests == []

    roles.product_owner().product_owner()
    run_locally(*tasks, expect="paused")
    assert model.finished == ["Product Owner"] * 2
