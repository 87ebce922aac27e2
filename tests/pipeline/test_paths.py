"""Which roles work on a task: the short path, escalation, and the roles that are not started."""

import re

import pytest

from squad_fleet.core.errors import BadInput
from squad_fleet.services.config import parse_config
from squad_fleet.testing.model.steps import bash, call, http_error, result, together, write
from tests.support.repos import commit, git
from tests.support.shop import CONFIG, CRITERION, NEW_TEST, ROLES, SHORT_PATH, TESTS

TASK = "count every item"
CONFIG_FILE = ".squad/config.toml"
NO_TESTS = 'test = ""\n'


def refused_once(**fields):
    answers = iter([http_error(400)])
    return lambda _: next(answers, result(**fields))


def handoff(repo):
    return (repo / ".contextkit/squad/handoff.md").read_text()


def test_small_work_takes_three_contexts_and_has_the_same_evidence(
    run_issue, shop, issue, roles, model
):
    roles.small()

    run_issue()

    assert model.conversations == SHORT_PATH
    assert "You work alone" in model.requests_of("Developer")[0].instructions
    assert "Nobody writes docs after you" in model.requests_of("Reviewer")[0].instructions
    assert "multiplied" not in model.requests_of("Reviewer")[0].task
    assert f"| {CRITERION} | `test_quantities` passed, and fails without" in shop.pulls[0].body
    assert "✅ Product Owner · ✅ Developer · ✅ Reviewer\n" in issue.comments[0].body
    saved = shop.git.run("show", "refs/squad/issues/1:handoff.md")
    assert len(re.findall(r"(?m)^## \d\. ", saved)) == 7
    assert set(re.findall(r"(?m)^status: (.*)", saved)) == {"done", "pending"}


def test_a_wrong_small_fix_goes_to_the_whole_team_with_the_work_so_far(
    local_shop, run_locally, roles, model
):
    wrong = together(roles.fix("price + count"), write("test_shop.py", TESTS + NEW_TEST))
    coverage = [{"criterion": 1, "tests": ["test_quantities"]}]
    roles.product_owner(size="small").developer(wrong, coverage=coverage).developer()
    roles.rest_in_brief()

    done = run_locally(TASK).json

    assert model.conversations == ["Product Owner", "Developer", *ROLES[1:]]
    task = model.requests_of("Architect")[0].task
    assert "price + count" in task and "5 != 6" in task
    assert "You work alone" not in model.requests_of("Developer")[-1].instructions
    assert "test_quantities" in git(local_shop, "show", f"{done['branch']}:test_shop.py")
    assert done["problems"] == []


def test_an_escalation_outlives_its_run_and_leaves_the_team_both_retries(
    local_shop, run_locally, roles, model
):
    commit(local_shop, {CONFIG_FILE: NO_TESTS})
    model.script("Architect", refused_once(approach="Check the counts."))
    roles.product_owner(size="small").reviewer(issues=["shop.py:2: negative counts"])
    roles.rest_in_brief()

    run_locally(TASK, expect="failed")
    run_locally(expect="needs_work")

    assert model.conversations[:5] == [*SHORT_PATH, "Architect", "Architect"]
    assert "negative counts" in model.requests_of("Architect")[-1].task
    assert [model.finished.count(role) for role in SHORT_PATH] == [1, 4, 4]


@pytest.mark.parametrize(
    ("config", "commands"),
    [
        ('pipeline = "full"', [[TASK]]),
        ("", [[TASK, "--until", "doc"]]),
        ("", [[TASK, "--until", "architect"], ["--role", "dev"], []]),
    ],
    ids=["full", "until", "role"],
)
def test_all_six_roles_work_on_a_small_task_when_asked(
    squad, local_shop, roles, model, config, commands
):
    commit(local_shop, {CONFIG_FILE: CONFIG + config})
    roles.product_owner(size="small").rest_in_brief()

    *_, last = [squad("run", *arguments) for arguments in commands]

    assert (last.status, model.conversations) == (0, ROLES)


def test_a_turn_that_a_person_gives_to_a_role_is_not_passed_over(
    local_shop, run_locally, roles, model
):
    commit(local_shop, {CONFIG_FILE: CONFIG})
    model.script("Reviewer", refused_once(verdict="PASS"))
    roles.product_owner(size="small").rest_in_brief()
    run_locally(TASK, expect="failed")
    edited = handoff(local_shop).replace("status: review", "status: test")
    (local_shop / ".contextkit/squad/handoff.md").write_text(edited)

    run_locally()

    assert model.conversations == [*SHORT_PATH, *ROLES[3:]]


def test_solo_is_the_developer_and_our_evidence(local_shop, run_locally, roles, model):
    commit(local_shop, {CONFIG_FILE: CONFIG + 'pipeline = "solo"'})
    wrong = together(roles.fix("price + count"), write("test_shop.py", TESTS + NEW_TEST))
    roles.developer(call("ask", role="PO", question="How?"), wrong).developer()

    done = run_locally(TASK)

    assert model.conversations == ["Developer", "Developer"]
    assert "Decide" in model.requests_of("Developer")[1].last_output
    assert "5 != 6" in model.requests_of("Developer")[-1].task
    assert done.json["problems"] == []


@pytest.mark.parametrize(
    ("config", "edited", "idle"),
    [
        (CONFIG, "README.md", {"Tester", "Doc Writer"}),
        (NO_TESTS, "shop.py", {"Tester"}),
        (NO_TESTS, "test_shop.py", {"Doc Writer"}),
    ],
    ids=["only docs change", "no test can run", "only tests change"],
)
def test_a_role_with_nothing_to_do_is_not_started(
    local_shop, run_locally, roles, model, config, edited, idle
):
    commit(local_shop, {CONFIG_FILE: config})
    roles.developer(bash(f"echo '# More.' >>{edited}")).rest_in_brief()

    run_locally(TASK)

    assert model.conversations == [role for role in ROLES if role not in idle]


def test_a_developer_who_only_gives_up_is_not_taken_to_have_nothing_to_change(
    local_shop, run_locally, roles, model
):
    commit(local_shop, {CONFIG_FILE: NO_TESTS})
    roles.product_owner(size="small").developer(bash("true"), summary="I found no cause.")
    roles.developer(bash("true"), nothing_to_change=True).rest()

    run_locally(TASK, expect="no_change")

    assert model.conversations == ["Product Owner", "Developer", "Architect", "Developer"]
    assert "I found no cause." in model.requests_of("Architect")[0].task


def test_the_settings_are_read_as_people_type_them():
    assert parse_config('pipeline = "Solo"').pipeline == "solo"
    with pytest.raises(BadInput, match='sign_off: name who gives it, as "Name <'):
        parse_config("sign_off = 'The maintainer'")
