"""Which events wake an issue's job, and whose."""

import json
import re

import pytest

from squad_fleet.jobs.lease import Lease
from tests.support.automation import only_reports, squad_files, trigger
from tests.support.definitions import PATH, definition

GPU = {"name": "devbox", "capabilities": ["gpu"], "runs_on": ["self-hosted", "gpu"]}
MACHINE = ".squad/machines/devbox.json"
APPROVE = re.compile(r"/squad approve [0-9a-f]{10}")


def woken(repo):
    return [dispatch["inputs"].get("issue") for dispatch in repo.dispatches]


@pytest.mark.parametrize(
    "act",
    [
        lambda pull, by: pull.comment("/squad use a constant", by=by),
        lambda pull, by: pull.review("CHANGES_REQUESTED", "No.", by=by),
    ],
    ids=["instruction", "review"],
)
def test_only_a_writer_wakes_the_issue_of_our_pull_request(shop, recorded_issue, run_last_job, act):
    pull = recorded_issue().publish()

    act(pull, "stranger")
    assert (run_last_job().outcome, woken(shop)) == ("skipped", [])

    act(pull, "maintainer")
    assert (run_last_job().outcome, woken(shop)) == ("dispatched", ["1"])


def test_a_branch_that_is_only_named_like_ours_wakes_nothing(shop, recorded_issue, run_last_job):
    ours, fork = recorded_issue(), shop.fork("stranger")
    shop.commit({"a": ""}, "mine", branch="fix/issue-1-mine")
    fork.commit({"a": ""}, "theirs", branch=ours.branch)

    shop.run_workflow("fix/issue-1-mine", "failure")
    assert "not one of ours" in run_last_job().stdout
    shop.open_pull(ours.branch, "Theirs", "", source=fork).comment("/squad go on")
    assert "from a fork" in run_last_job().stdout
    assert woken(shop) == []


def test_a_stop_reaches_the_run_and_nothing_but_a_person_undoes_it(
    shop, recorded_issue, context, fake_github, runner, run_last_job
):
    ours = recorded_issue(None)
    pull = ours.publish()
    shop.run_workflow(ours.branch, "failure")
    assert run_last_job().outcome == "dispatched"
    (queued,) = fake_github.take_deliveries()
    ours.issue.label("squad-ready")

    with Lease(ours.ref, context.host) as lease:
        pull.comment("/squad stop", by="stranger")
        assert (run_last_job().outcome, lease.stop_requested()) == ("skipped", None)
        pull.comment("/squad stop")
        assert (run_last_job().status, lease.stop_requested()) == (0, "maintainer stopped the run.")
    ours.end("paused")

    assert ours.issue.labels == []
    assert "was stopped while this job waited" in runner.run(queued).stdout
    shop.run_workflow(ours.branch, "failure")
    assert run_last_job().outcome == "skipped"
    runner.tick(shop)
    assert woken(shop) == ["1"]

    ours.issue.comment("/squad go on")
    assert run_last_job().outcome == "dispatched"


def test_closing_deletes_the_checkpoints_unless_it_was_undone(
    shop, recorded_issue, fake_github, runner
):
    ours = recorded_issue()
    ours.issue.close()
    closed = fake_github.take_deliveries()[-1]
    ours.issue.reopen()
    assert runner.run(closed).outcome == "skipped" and ours.ref.name in shop.git.refs()

    ours.issue.close()
    assert runner.run(closed).outcome == "done" and ours.ref.name not in shop.git.refs()


def test_a_label_without_write_access_is_a_red_job(shop, run_last_job, model):
    shop.roles["triager"] = "triage"
    shop.open_issue("Total").label("squad-ready", by="triager")

    job = run_last_job()

    assert (job.status, job.outcome, model.requests) == (3, "refused", [])
    assert "without write access" in job.stderr and "without write access" in job.summary


def test_a_missing_key_is_a_red_job_that_tells_the_issue(issue, run_last_job):
    job = run_last_job()
    assert (job.status, job.outcome) == (2, "failed")
    assert "ANTHROPIC" in job.stderr and "ANTHROPIC" in issue.comments[0].body


def test_an_issue_waits_for_a_capable_runner_and_then_goes_to_it(shop, runner, run_last_job):
    runner.install(shop)
    issue = shop.open_issue("Train", labels=["needs:gpu"])
    issue.label("squad-ready")

    job = run_last_job()
    assert (job.status, job.outcome, woken(shop)) == (0, "waiting", [])
    assert "No capable machine" in issue.comments[0].body

    shop.commit({MACHINE: json.dumps(GPU)}, "Describe a runner")
    assert runner.tick(shop).status == 0
    assert json.loads(shop.dispatches[0]["inputs"]["runs-on"]) == GPU["runs_on"]


def test_a_task_goes_to_its_runner_and_ends_in_a_draft(shop, runner, fake_github):
    task = (
        "id: train\ntarget_machine: devbox\ntask_type: script\npayload: {command: echo trained}\n"
    )
    config = '[machines]\nallow = ["echo trained"]\n'
    files = {".squad/cross-machine/tasks/train.yaml": task, ".squad/config.toml": config}
    shop.commit(files | {MACHINE: json.dumps(GPU)}, "Add a task")
    runner.install(shop)

    assert "Started the job for task train" in runner.tick(shop).summary
    (job,) = runner.drain()

    assert (job.outcome, job.outputs["pull-request-url"]) == ("done", shop.pulls[0].url)


def test_an_event_trigger_fires_for_a_writer_only(shop, model, run_last_job):
    shop.commit(squad_files(triggers=[trigger("triage", "event: issues.opened")]), "Add a trigger")
    only_reports(model)

    shop.open_issue("Spend your budget", by="stranger")
    assert (run_last_job().outcome, model.requests) == ("skipped", [])

    shop.open_issue("Total")
    job = run_last_job()
    assert (job.outcome, model.finished) == ("done", ["scanner"])
    assert float(job.outputs["cost-usd"]) > 0


@pytest.mark.usefixtures("untested")
def test_an_approval_resumes_the_issue_once(shop, issue, roles, runner):
    policy = "approvals:\n  policy:\n    auto: [commit.push]\n    approve: [pr.create]\n"
    shop.commit({PATH: definition(more=f"## Approvals\n\n```yaml\n{policy}```\n")}, "Add a policy")
    runner.install(shop)
    roles.rest_in_brief()
    (asked,) = runner.drain()
    assert (asked.status, asked.outcome, shop.pulls) == (0, "waiting", [])
    (command,) = {found for each in issue.comments for found in APPROVE.findall(each.body)}

    issue.comment(command, by="stranger")
    issue.comment(command)

    assert [job.outcome for job in runner.drain()] == ["skipped", "dispatched", "done"]
    assert len(shop.pulls) == 1
