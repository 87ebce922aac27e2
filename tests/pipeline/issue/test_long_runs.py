"""Runs that outlast a token or a lease, or that die after spending much."""

import json
from datetime import datetime, timedelta

import pytest

from squad_fleet.jobs.lease import request_stop
from squad_fleet.services.context import Context
from squad_fleet.services.issues import checkpoint_ref
from squad_fleet.testing.model.steps import bash, costing, result
from tests.support.follow_up import during_turn, only_answers
from tests.support.shop import CONFIG, ROLES, UNTESTED

WITHOUT_ACTIONS = dict.fromkeys(["contents", "issues", "pull_requests"], "write")


def saved(shop, name):
    return json.loads(shop.git.run("show", f"refs/squad/issues/1:{name}"))


def test_an_app_publishes_though_its_tokens_expire_and_it_may_not_read_ci(
    fake_github, shop, issue, runner, roles, model, clock
):
    def two_hours():
        clock.sleep(2 * 3600)

    app = fake_github.create_app("squad-app", WITHOUT_ACTIONS | {"metadata": "read"})
    app.install("acme")
    runner.env |= {"SQUAD_APP_CLIENT_ID": app.client_id, "SQUAD_APP_PRIVATE_KEY": app.private_key}
    config = f'{UNTESTED}publish_with = "app"\nmax_minutes = 600\n'
    shop.commit({".squad/config.toml": config}, "chore")
    runner.install(shop)
    roles.architect(during_turn(two_hours)).doc_writer(during_turn(two_hours)).rest_in_brief()

    assert runner.drain()[0].outcome == "done"

    (pull,) = shop.pulls
    assert pull.author == app.login
    assert sum(each.path.endswith("/access_tokens") for each in fake_github.log) >= 3
    assert model.finished == ROLES and "Approve workflows" not in pull.body

    shop.run_workflow(pull.head, "failure", log="Error: the disk is full")
    only_answers(roles, "The runner's disk was full.")
    assert "done" in [job.outcome for job in runner.drain()]
    assert "the disk is full" in model.requests[-1].task


def test_the_lease_outlasts_the_longest_run_of_the_tests(run_issue, shop, roles, clock):
    shop.commit({".squad/config.toml": f"{CONFIG}test_minutes = 90\n"}, "chore")
    left = []

    def look():
        left.append(datetime.fromisoformat(saved(shop, "lease.json")["expires"]) - clock.now())

    roles.product_owner(during_turn(look), questions=["Why?"])
    run_issue(expect="needs_answers")

    assert left[0] / 2 > timedelta(minutes=90)  # half is the least that a command starts with


@pytest.mark.usefixtures("untested")
def test_a_costly_role_saves_its_spend_before_it_ends(run_issue, shop, roles):
    seen = []
    look = during_turn(lambda: seen.append(saved(shop, "run.json")["progress"]["usage"]["lines"]))
    roles.product_owner(costing(bash("true"), 30_000), look, questions=["Why?"])

    run_issue("--budget", 2, expect="needs_answers")

    ((line,),) = seen
    assert (line["role"], line["tokens"]["output"]) == ("Product Owner", 30_000)


def test_a_stop_is_obeyed_before_the_tests_run(squad, run_issue, shop, roles):
    def stop_and_hand_in(request):
        with Context(squad.host()) as context:
            request_stop(checkpoint_ref(context, 1), context.host, "Stopped.")
        return result()

    roles.tester(stop_and_hand_in).rest()
    run_issue(expect="paused")

    assert saved(shop, "run.json")["progress"]["evidence"] is None
