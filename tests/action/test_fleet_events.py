import json

from squad_fleet.jobs.lease import Lease
from tests.support.squads import CONFIG, FLEET, Squads


def test_the_tick_picks_up_exactly_the_work_that_was_lost(
    shop, recorded_issue, context, runner, fake_github
):
    shop.roles["triager"] = "triage"
    died, _ended, busy, closed, deleted = (
        recorded_issue(None),
        recorded_issue(),
        recorded_issue(None),
        recorded_issue(),
        recorded_issue(),
    )
    busy.issue.label("squad-ready")
    closed.issue.close()
    deleted.issue.delete()
    lost = shop.open_issue("Lost", labels=["squad-ready"])
    shop.open_issue("Unvouched").label("squad-ready", by="triager")

    with Lease(busy.ref, context.host):
        job = runner.tick(shop)

    assert (job.status, job.outcome) == (0, "done"), job.stdout
    woken = [int(dispatch["inputs"]["issue"]) for dispatch in shop.dispatches]
    assert woken == [died.issue.number, lost.number]
    kept = [name for name in shop.git.refs() if name.startswith("refs/squad/issues/")]
    assert kept == [f"refs/squad/issues/{number}" for number in (1, 2, 3)]


def test_a_run_that_died_is_left_alone_once_its_pull_request_is_closed(
    shop, recorded_issue, runner
):
    ours = recorded_issue(None)
    ours.publish().close()
    ours.end(None)

    assert (runner.tick(shop).status, shop.dispatches) == (0, [])


def test_a_broken_checkpoint_starts_no_job_and_says_how_to_start_afresh(
    shop, recorded_issue, runner, run_last_job
):
    ours = recorded_issue()
    ours.ref.update(lambda _: {"run.json": "{"}, "Break it")
    ours.issue.label("squad-ready")

    assert f"git push origin --delete {ours.ref.name}" in run_last_job().stderr
    assert (runner.tick(shop).status, shop.dispatches) == (1, [])


def test_the_workflows_token_starts_jobs_even_if_an_app_publishes(
    shop, recorded_issue, fake_github, runner, run_last_job
):
    app = fake_github.create_app("squad-app")
    app.install("acme")
    runner.env |= {"SQUAD_APP_CLIENT_ID": app.client_id, "SQUAD_APP_PRIVATE_KEY": app.private_key}
    shop.commit({CONFIG: 'publish_with = "app"'}, "Publish as the App")
    recorded_issue().issue.comment("/squad go on")

    assert run_last_job().outcome == "dispatched"
    assert fake_github.writes[-1].login == "github-actions[bot]"


def test_a_tick_with_a_problem_is_red_and_names_it(shop, issue, runner):
    job = runner.tick(shop)
    assert (job.status, job.outcome) == (1, "failed")
    assert "has no .github/workflows/squad.yml" in job.summary


def test_a_poll_on_a_laptop_works_only_when_asked(squad, shop, issue, roles, model):
    roles.product_owner(questions=["Which total?"])

    assert (squad("poll").status, model.requests) == (0, [])
    assert "#1: needs answers" in squad("poll", "--work").stderr
    assert shop.dispatches == []


def test_an_acknowledged_delegation_starts_only_for_a_trusted_sender(
    fake_github, squad, runner, tmp_path
):
    app, platform = Squads(fake_github, squad, tmp_path)("app", "platform")
    runner.install(platform.repo)
    assert app("delegate", "platform", "Add an endpoint").status == 0
    signal = next(
        each
        for each in fake_github.take_deliveries()
        if each.payload.get("label", {}).get("name") == "squad:acknowledged"
    )

    untrusted = runner.run(signal)
    assert (untrusted.status, untrusted.outcome, platform.repo.dispatches) == (0, "waiting", [])

    platform.repo.commit({CONFIG: 'fleet.trusted = ["acme/app"]'}, "Trust the app")
    runner.env["SQUAD_FLEET_TOKEN"] = fake_github.personal_token()
    assert runner.run(signal).outcome == "dispatched"
    assert "Started the job for #1" in runner.tick(platform.repo).stdout


def test_a_label_at_hq_routes_the_issue(fake_github, squad, runner, run_last_job, tmp_path):
    hq, platform = Squads(fake_github, squad, tmp_path)("hq", "platform")
    children = [{"name": "platform", "repo": "acme/platform", "labels": ["squad:platform"]}]
    hq.repo.commit({FLEET: json.dumps({"children": children})}, "List the fleet")
    runner.env["SQUAD_FLEET_TOKEN"] = fake_github.personal_token()

    hq.repo.open_issue("Add an endpoint").label("squad:platform")

    assert "routed" in run_last_job().stdout
    assert [issue.title for issue in platform.issues] == ["[from-hq] Add an endpoint"]
