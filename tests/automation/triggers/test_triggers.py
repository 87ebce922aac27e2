import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from squad_fleet.automation.triggers.events import TriggerEvent
from squad_fleet.core.repos import IssueRef
from squad_fleet.github import comments
from squad_fleet.services import automation
from squad_fleet.services.governance import answer_approval
from tests.support.automation import (
    HOUR,
    audit_trail,
    only_reports,
    run_states,
    squad_files,
    trigger,
    writes_a_report,
)
from tests.support.definitions import PATH
from tests.support.repos import make_repo
from tests.support.squads import Squads

HOURLY = "cron: 0 * * * *"
RED = {"action": "completed", "workflow_run": {"conclusion": "failure", "head_branch": "main"}}


def test_triggers_fire_by_priority_with_their_context(squad, make_local_repo, model):
    urgent = trigger("urgent", HOURLY, agent="scorer", priority=1, context={"kind": "spike"})
    make_local_repo(squad_files(triggers=[trigger("calm", HOURLY), urgent]))
    only_reports(model)
    only_reports(model, "scorer")

    assert squad("trigger", "fire").status == 0

    assert model.conversations == ["scorer", "scanner"]
    assert 'kind: "spike"' in model.requests[0].task
    assert ("trigger research/urgent", "fired") in audit_trail(squad)
    assert re.search("urgent.*\n.*calm", squad("trigger", "list").stdout)


def test_a_cooldown_holds_across_runs_until_it_ends_or_is_forced(
    squad, make_local_repo, model, clock
):
    make_local_repo(squad_files(triggers=[trigger("alert", "SELECT true", cooldown="6 hours")]))
    only_reports(model)
    assert run_states(squad("trigger", "fire", "--json")) == {"alert": "done"}
    clock.sleep(5 * HOUR)

    assert run_states(squad("trigger", "fire", "--json")) == {}
    refused = squad("trigger", "fire", "alert")
    assert refused.status == 3
    assert "until 2026-06-01 15:00 UTC" in refused.stderr
    assert "2026-06-01 15:00 UTC" in squad("trigger", "status").stdout
    clock.sleep(HOUR)
    assert run_states(squad("trigger", "fire", "--json")) == {"alert": "done"}
    assert run_states(squad("trigger", "fire", "alert", "--force", "--json")) == {"alert": "done"}


@pytest.mark.parametrize("whose", ["squad", "agent"])
def test_a_cooldown_spaces_out_one_agents_runs(squad, make_local_repo, model, clock, whose):
    files = squad_files(triggers=[trigger("first", HOURLY), trigger("second", HOURLY)])
    if whose == "squad":
        files[PATH] = files[PATH].replace("name: research", "context: {cooldown: 600}")
    else:
        files[PATH.replace("SQUAD", "scanner")] = "---\ncooldown: 10m\n---\nScan."
    make_local_repo(files)
    only_reports(model)

    assert run_states(squad("trigger", "fire", "--json")) == {"first": "done"}
    clock.sleep(600)
    assert run_states(squad("trigger", "fire", "--json")) == {"second": "done"}


def test_a_broken_condition_does_not_stop_the_others(squad, make_local_repo, model):
    triggers = [trigger("broken", "DROP TABLE runs", priority=1), trigger("sound", HOURLY)]
    make_local_repo(squad_files(triggers=triggers))
    only_reports(model)

    ran = squad("trigger", "fire", "--json")

    assert (ran.status, run_states(ran)) == (2, {"broken": "failed", "sound": "done"})


def test_conditions_see_what_our_own_runs_spent(squad, make_local_repo, model):
    spent = """SELECT (SELECT value FROM latest_metrics WHERE name = 'daily_cost_usd')
        = (SELECT sum(cost_usd) FROM spend WHERE role = 'scanner')
        AND (SELECT count(*) FROM runs WHERE outcome = 'done' AND cost_usd > 0) = 1
        AND NOT EXISTS (SELECT 1 FROM delegations WHERE state = 'overdue')"""
    make_local_repo(squad_files(triggers=[trigger("spent", spent)]))
    only_reports(model)
    squad("trigger", "fire", "spent")

    assert squad("trigger", "sync", "--json").json["triggers"][0]["holds"] is True
    assert model.finished == ["scanner"]


def test_conditions_see_delegations_as_github_has_them(squad, fake_github, tmp_path, clock):
    squads = Squads(fake_github, squad, tmp_path)
    app, _ = squads.add("app"), squads.add("platform")
    late = "SELECT state = 'overdue' AND squad = 'platform' FROM delegations"
    app.repo.commit(squad_files(triggers=[trigger("late", late)]), "chore: add a squad")
    assert app("delegate", "platform", "Add metrics", "--timeout", "1h").status == 0
    make_repo(app.folder, {})
    clock.sleep(2 * HOUR)

    assert app("trigger", "sync", "--json").json["triggers"][0]["holds"] is True


@pytest.fixture
def answer(open_context):
    """Comments on the last approval issue, and does what its event would."""

    def say(repo, verb, by="maintainer"):
        issue = repo.issues[-1]
        request = re.search(r"/squad approve (\w+)", issue.body)[1]
        issue.comment(f"/squad {verb} {request}", by=by)
        with open_context() as context:
            comment = comments.list_comments(context.github, IssueRef("acme/app", issue.number))[-1]
            approved = answer_approval(context, issue.number, comment)
            return (
                [it.state for it in automation.resume_firings(context.trusted(), approved)]
                if approved
                else []
            )

    return say


def test_a_firing_waits_for_each_approval_and_runs_once(squad, make_github_repo, model, answer):
    policy = "{policy: {approve: [trigger.fire, commit.push], auto: [pr.create]}}"
    repo = make_github_repo(squad_files(triggers=[trigger("alert", HOURLY)], approvals=policy))
    writes_a_report(model)

    assert (squad("trigger", "fire").status, model.requests) == (4, [])
    assert answer(repo, "approve", by="stranger") == []
    assert answer(repo, "approve") == ["waiting"]
    assert "+All quiet." in repo.issues[-1].body
    assert answer(repo, "approve") == ["done"]
    assert answer(repo, "approve") == []
    assert (len(repo.pulls), model.finished) == (1, ["scanner"])


def test_a_denied_firing_ends(squad, make_github_repo, model, answer):
    policy = "{policy: {approve: [trigger.fire]}}"
    repo = make_github_repo(squad_files(triggers=[trigger("alert", HOURLY)], approvals=policy))
    squad("trigger", "fire")
    answer(repo, "deny")

    assert run_states(squad("trigger", "fire", "--json")) == {"alert": "denied"}
    assert (run_states(squad("trigger", "fire", "--json")), model.requests) == ({}, [])


def test_an_event_fires_once_however_often_it_is_delivered(make_local_repo, model, open_context):
    make_local_repo(squad_files(triggers=[trigger("red", "event: ci.failed")]))
    only_reports(model)

    def deliver(name, payload):
        with open_context() as context:
            return [
                outcome.state
                for outcome in automation.fire_on_event(context.trusted_or_local(), name, payload)
            ]

    assert deliver("issues", {"action": "opened"}) == []
    assert (deliver("workflow_run", RED), deliver("workflow_run", RED)) == (["done"], [])
    assert '"conclusion": "failure"' in model.requests[0].task


@pytest.mark.parametrize(
    ("name", "payload", "names"),
    [
        ("issues", {"action": "opened"}, {"issues", "issues.opened"}),
        ("repository_dispatch", {"action": "Deploy.Done"}, {"deploy.done"}),
        ("workflow_run", RED, {"ci.failed"}),
    ],
)
def test_an_event_answers_to_its_names(squad, name, payload, names):
    assert TriggerEvent.of(name, payload, squad.host()).names >= names


def test_an_agents_own_pull_request_fires_nothing(squad):
    ours = {"workflow_run": {"conclusion": "failure", "head_branch": "squad/research-red/1"}}
    assert not TriggerEvent.of("workflow_run", ours, squad.host()).names


_JSON = st.recursive(
    st.none() | st.integers() | st.text() | st.just("</event>"),
    lambda inner: st.lists(inner) | st.dictionaries(st.text(), inner),
    max_leaves=8,
)


@given(st.dictionaries(st.sampled_from(["action", "workflow_run", "pull_request", "ref"]), _JSON))
def test_no_payload_breaks_out_of_its_place_in_the_prompt(squad, payload):
    assert "<" not in TriggerEvent.of("workflow_run", payload, squad.host()).text
