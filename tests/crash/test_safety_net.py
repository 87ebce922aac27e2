"""What the scheduled poll takes up, and what it must leave alone."""

from contextlib import ExitStack

import pytest

from tests.crash.disturbances import CHECKPOINT, UNTIL_A_LEASE_EXPIRES, KillWithoutRerun
from tests.crash.scenarios import ApprovedDelegation, Issue
from tests.crash.simulation import Simulation
from tests.support.approvals import approve
from tests.support.polling import writes_of
from tests.support.shop import ROLES

pytestmark = pytest.mark.crash


@pytest.fixture
def arranged(tmp_path):
    """A function that gives a simulation on which a scenario has been arranged."""
    with ExitStack() as simulations:

        def arranged(scenario):
            simulation = simulations.enter_context(Simulation(tmp_path, scenario.script))
            scenario.arrange(simulation)
            return simulation

        yield arranged


class LargeIssue(Issue):
    def script(self, roles):
        roles.rest()


def hours_later(simulation, repo):
    """Lose all pending events, let every lease expire, and run the schedule."""
    simulation.fake_github.take_deliveries()
    simulation.clock.sleep(UNTIL_A_LEASE_EXPIRES)
    simulation.run_schedule(repo)


def test_a_step_that_kills_every_run_is_paid_for_three_times_and_no_more(arranged):
    simulation = arranged(Issue())
    issue = simulation.fake_github.repo("acme/shop").issue(1)
    simulation.disturbance = KillWithoutRerun(simulation, CHECKPOINT, skip=1)
    for _ in range(3):
        hours_later(simulation, "acme/shop")
    simulation.disturbance = None
    simulation.fake_github.faults.clear()

    for _ in range(2):
        hours_later(simulation, "acme/shop")

    assert simulation.model.conversations == ["Product Owner"] * 3
    assert "3 runs in a row died" in issue.comments[0].body and issue.labels == []
    issue.label("squad-ready")
    simulation.drain()
    Issue().check(simulation.fake_github)


def test_runs_that_die_but_get_further_are_not_given_up(arranged):
    simulation = arranged(LargeIssue())
    simulation.disturbance = KillWithoutRerun(simulation, CHECKPOINT, skip=2)

    for _ in range(4):
        hours_later(simulation, "acme/shop")

    assert simulation.model.conversations[-2:] == ROLES[3:5]


def test_an_approval_whose_event_is_lost_is_carried_out_once(arranged):
    simulation = arranged(ApprovedDelegation())
    web, api = simulation.fake_github.repo("acme/web"), simulation.fake_github.repo("acme/api")
    simulation.command("acme/web", "delegate", "api", "Add an endpoint")
    hours_later(simulation, "acme/web")
    assert api.issues == []

    approve(simulation.clock, web.issue(1))
    hours_later(simulation, "acme/web")

    ApprovedDelegation().check(simulation.fake_github)
    assert web.issue(1).state == "closed"
    # The first poll to see the new issue tells its state, and writes nothing else.
    (acknowledgement,) = web.issue(2).comments
    assert writes_of(simulation.fake_github, lambda: hours_later(simulation, "acme/web")) == [
        f"PATCH /repos/acme/web/issues/comments/{acknowledgement.id}"
    ]
    ApprovedDelegation().check(simulation.fake_github)
    assert writes_of(simulation.fake_github, lambda: hours_later(simulation, "acme/web")) == []


def test_an_approval_that_a_later_request_replaced_is_never_carried_out(arranged):
    simulation = arranged(ApprovedDelegation())
    web, api = simulation.fake_github.repo("acme/web"), simulation.fake_github.repo("acme/api")
    simulation.command("acme/web", "delegate", "api", "Add an endpoint")
    web.commit({".squad/decisions.md": "### 2026-03-01: Use REST\n**Affects:** api\n"})
    for number in (1, 2):
        approve(simulation.clock, web.issue(number))
        simulation.drain()
    api.issue(1).close()

    hours_later(simulation, "acme/web")

    assert len(api.issues) == 1
