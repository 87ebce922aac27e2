"""Once a poll has fetched the default branch, no later step believes the working tree."""

import shutil

import pytest

from tests.support.approvals import approve
from tests.support.automation import PULSE, only_reports, squad_files
from tests.support.definitions import PATH, definition
from tests.support.repos import write
from tests.support.squads import CONFIG, MANIFEST, REGISTRY, manifest, registry


def give_it_an_issue_to_examine(repo):
    """Label an issue as someone who may not start work."""
    repo.roles["triager"] = "triage"
    repo.open_issue("Unvouched").label("squad-ready", by="triager")


@pytest.fixture
def approved_delegation(squad, fake_github, make_github_repo, clock):
    """Our repository, and the one to which it may now delegate."""
    api = fake_github.create_repo("acme/api", {MANIFEST: manifest("api")})
    policy = definition(approvals="{policy: {approve: [delegation.create]}}")
    files = {PATH: policy, MANIFEST: manifest("app"), REGISTRY: registry("acme/api")}
    app = make_github_repo(files)
    squad.env |= fake_github.environment(app, fake_github.personal_token())
    assert squad("delegate", "api", "Add an endpoint").status == 4
    approve(clock, app.issues[0])
    give_it_an_issue_to_examine(app)
    return app, api


@pytest.mark.parametrize("env", [{}, {"GITHUB_ACTIONS": "true"}])
def test_an_approved_delegation_goes_by_the_default_branchs_registry(
    squad, approved_delegation, env
):
    _, api = approved_delegation
    write(squad.cwd, {REGISTRY: "[]"})
    ran = squad("poll", *([] if env else ["--work"]), env=env)
    assert "delegation.create was approved and is done" in ran.stderr and len(api.issues) == 1


def test_a_broken_config_on_the_default_branch_is_no_reason_to_use_the_clones(
    squad, approved_delegation
):
    app, api = approved_delegation
    app.commit({CONFIG: "nonsense = 1"}, "Break the config")
    ran = squad("poll", "--work")
    assert (ran.status, api.issues) == (2, []) and "nonsense" in ran.stderr


def test_a_poll_that_works_runs_the_routines_that_its_clone_lacks(squad, make_github_repo, model):
    give_it_an_issue_to_examine(make_github_repo(squad_files([PULSE])))
    shutil.rmtree(squad.cwd / ".agents")
    only_reports(model)
    assert squad("poll", "--work").status == 0
    assert model.finished == ["scanner"]


def test_a_watch_that_routes_gpu_work_surveys_by_the_default_branchs_config(
    squad, fake_github, make_github_repo, clock, monkeypatch
):
    def interrupt(seconds):
        if seconds > 3000:
            raise KeyboardInterrupt

    make_github_repo({".squad/machines/rig.json": '{"name": "rig", "capabilities": ["gpu"]}'})
    write(squad.cwd, {CONFIG: 'fleet.orgs = ["elsewhere"]'})
    monkeypatch.setattr(clock, "sleep", interrupt)
    assert squad("watch", "--fleet", "--interval=1h", "--route-gpu=rig").status == 0
    assert [each for each in fake_github.log if "elsewhere" in each.path] == []
