"""The workflows that `squad init` writes, and the Action that they use."""

import subprocess
from itertools import product
from pathlib import Path

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from squad_fleet.setup.workflows import flow_list
from tests.setup.expressions import evaluate, interpolate
from tests.support.automation import squad_files, trigger
from tests.support.repos import write

PROJECT = Path(__file__).parents[2]
FOLDER = ".github/workflows"
JOB = yaml.safe_load((PROJECT / FOLDER / "squad.yml").read_text())["jobs"]["squad"]


def contexts(delivery, run):
    github = {"event_name": delivery.name, "event": delivery.payload, "run_id": run}
    return {
        "github": github | {"repository": "acme/shop"},
        "inputs": delivery.payload.get("inputs"),
    }


def test_this_repository_uses_what_init_writes(squad, make_project):
    root = make_project({f"{FOLDER}/ci.yml": (PROJECT / FOLDER / "ci.yml").read_text()})
    squad("init", "--action", "./")
    for name in ("squad.yml", "squad-fleet.yml"):
        assert (root / FOLDER / name).read_text() == (PROJECT / FOLDER / name).read_text()


def test_no_other_label_or_comment_shares_the_queue_of_a_run(fake_github):
    issue = fake_github.create_repo("acme/shop").open_issue("Total")
    fake_github.take_deliveries()
    issue.label("bug", "squad-ready", "squad:urgent", "squad-plan")
    issue.comment("/squad stop")
    events = [contexts(each, run) for run, each in enumerate(fake_github.take_deliveries())]

    queues = [interpolate(JOB["concurrency"], each) for each in events]

    assert queues == ["squad-event-0", "squad-1", "squad-event-2", "squad-1", "squad-event-4"]
    assert [bool(evaluate(JOB["if"], each)) for each in events] == [False, True, True, True, True]
    assert interpolate(JOB["concurrency"], {"inputs": {"issue": "1"}}) == "squad-1"


def test_a_runner_starts_only_for_events_that_can_matter(fake_github):
    repo = fake_github.create_repo("acme/shop", {"a": ""})
    fork = repo.fork("stranger")
    for each in (repo, fork):
        each.commit({"a": "b"}, "Change", branch="work")
    issue, pull = repo.open_issue("Total"), repo.open_pull("work", "Ours", "")
    theirs = repo.open_pull("work", "Theirs", "", source=fork)

    def starts(_):
        return bool(evaluate(JOB["if"], contexts(fake_github.take_deliveries()[-1], 1)))

    assert starts(issue.comment("The grand total."))
    assert starts(pull.comment("/squad rename it"))
    assert starts(pull.review("CHANGES_REQUESTED", "No."))
    assert starts(repo.run_workflow("work", "failure"))
    assert starts(issue.close())
    repo.commit({"a": "c"}, "Change", branch="fix/issue-1-total")
    for branch, state in product(["fix/issue-1-total", "work"], ["failure", "success", None]):
        matters = (branch, state) == ("fix/issue-1-total", "failure")
        assert starts(repo.set_status(branch, "build", state or "pending")) == matters
        assert starts(repo.run_check(branch, "lint", state or "cancelled")) == matters
    assert not starts(issue.comment("<!-- squad:status v1 {} -->\nComment `/squad stop`."))
    assert not starts(pull.comment("Nice."))
    assert not starts(pull.review("APPROVED", "Yes."))
    assert not starts(theirs.review("CHANGES_REQUESTED", "No."))
    assert not starts(repo.run_workflow("work", "success"))


def test_no_script_has_an_expression_expanded_into_it():
    steps = yaml.safe_load((PROJECT / "action.yml").read_text())["runs"]["steps"]
    assert [step["name"] for step in steps if "${{" in step.get("run", "")] == []


def test_python_replaces_the_shell_and_gets_each_input_as_one_word(tmp_path):
    steps = yaml.safe_load((PROJECT / "action.yml").read_text())["runs"]["steps"]
    [script] = [step["run"] for step in steps if step.get("id") == "squad"]
    python = "squad-fleet/env/bin/python"
    write(tmp_path, {python: '#!/bin/sh\nprintf "%s\\n" $$ "$@"\n'})
    (tmp_path / python).chmod(0o755)
    env = {"RUNNER_TEMP": tmp_path, "MODEL": "a b $(c) *", "BUDGET": ""}

    # The last line keeps bash from replacing itself unasked.
    with subprocess.Popen(
        ["bash", "-c", f"{script}\ntrue"], env=env, stdout=subprocess.PIPE
    ) as step:
        pid, *arguments = step.stdout.read().decode().splitlines()

    assert int(pid) == step.pid
    assert arguments == ["-I", "-m", "squad_fleet", "event", "--model=a b $(c) *"]


def test_triggers_and_the_configs_secrets_reach_the_workflow(squad, make_project):
    names = ["issues.opened", "issue_comment", "deploy.done", "pull_request_target", "ci.failed"]
    triggers = [trigger(f"t{number}", f"event: {name}") for number, name in enumerate(names)]
    files = {
        ".squad/config.toml": '[mcp.notes]\ncommand = "notes"\nsecret = "NOTES_KEY"\n',
        f"{FOLDER}/ci.yml": "name: Tests\non: push\n",
    }
    root = make_project(squad_files(triggers=triggers, files=files))

    squad("init", "--action", "./")

    written = yaml.safe_load((root / FOLDER / "squad.yml").read_text())
    on, job = written[True], written["jobs"]["squad"]
    assert on["issues"] == {"types": ["labeled", "closed", "opened"]}
    assert on["issue_comment"] is None and "'issue_comment'" not in job["if"]
    assert on["repository_dispatch"] == {"types": ["deploy.done"]}
    assert on["workflow_run"] == {"types": ["completed"], "workflows": ["Tests"]}
    assert "pull_request_target" not in on
    assert job["steps"][-1]["env"] == {"NOTES_KEY": "${{ secrets.NOTES_KEY }}"}


@given(st.lists(st.text() | st.sampled_from(["null", "false", "a: b", "x] #"])))
def test_any_name_is_read_back_from_its_one_line(names):
    assert yaml.safe_load(flow_list(names)) == names
    assert "\n" not in flow_list(names)


@pytest.mark.parametrize("name", ["squad.txt", "uv.txt"])
def test_every_requirement_is_pinned_and_hashed_and_names_no_host(name):
    text = (PROJECT / "requirements" / name).read_text()
    lines = [line for line in text.replace("\\\n", "").splitlines() if not line.startswith("#")]
    assert lines and "://" not in text
    assert [line for line in lines if "==" not in line or "--hash=sha256:" not in line] == []
