"""What the scheduled poll takes up, and what it must leave alone."""

from contextlib import ExitStack

import pytest

from tests.crash.disturbances import CHECKPOINT, UNTIL_A_LEASE_EXPIRES, LeftDead
from tests.crash.scenarios import ApprovedDelegation, Issue
from tests.crash.stage import Stage
from tests.support.approvals import approve
from tests.support.polling import writes_of
from tests.support.shop import ROLES

pytestmark = pytest.mark.crash


@pytest.fixture
def arranged(tmp_path):
    with ExitStack() as stages:

        def arranged(scenario):
            stage = stages.enter_context(Stage(tmp_path, scenario.script))
            scenario.arrange(stage)
            return stage

        yield arranged


def hours_later(stage, repo):
    stage.fake_github.take_deliveries()
    stage.clock.sleep(UNTIL_A_LEASE_EXPIRES)
    stage.tick(repo)


def test_a_step_that_kills_every_run_is_paid_for_three_times_and_no_more(arranged):
    stage = arranged(Issue())
    issue = stage.fake_github.repo("acme/shop").issue(1)
    stage.disturbance = LeftDead(stage, CHECKPOINT, skip=1)
    for _ in range(3):
        hours_later(stage, "acme/shop")
    stage.disturbance = None
    stage.fake_github.faults.clear()

    for _ in range(2):
        hours_later(stage, "acme/shop")

    assert stage.model.conversations == ["Product Owner"] * 3
    assert "3 runs in a row died" in issue.comments[0].body and issue.labels == []
    issue.label("squad-ready")
    stage.drain()
    Issue().check(stage.fake_github)


def test_runs_that_die_but_get_further_are_not_given_up(arranged):
    stage = arranged(Issue())
    stage.disturbance = LeftDead(stage, CHECKPOINT, skip=2)

    for _ in range(4):
        hours_later(stage, "acme/shop")

    assert stage.model.conversations[-2:] == ROLES[3:5]


def test_an_approval_whose_event_is_lost_is_carried_out_once(arranged):
    stage = arranged(ApprovedDelegation())
    web, api = stage.fake_github.repo("acme/web"), stage.fake_github.repo("acme/api")
    stage.command("acme/web", "delegate", "api", "Add an endpoint")
    hours_later(stage, "acme/web")
    assert api.issues == []

    approve(stage.clock, web.issue(1))
    hours_later(stage, "acme/web")

    ApprovedDelegation().check(stage.fake_github)
    assert web.issue(1).state == "closed"
    assert writes_of(stage.fake_github, lambda: hours_later(stage, "acme/web")) == []


def test_an_approval_that_a_later_request_replaced_is_never_carried_out(arranged):
    stage = arranged(ApprovedDelegation())
    web, api = stage.fake_github.repo("acme/web"), stage.fake_github.repo("acme/api")
    stage.command("acme/web", "delegate", "api", "Add an endpoint")
    web.commit({".squad/decisions.md": "### 2026-03-01: Use REST\n**Affects:** api\n"})
    for number in (1, 2):
        approve(stage.clock, web.issue(number))
        stage.drain()
    api.issue(1).close()

    hours_later(stage, "acme/web")

    assert len(api.issues) == 1
