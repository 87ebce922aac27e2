import shutil

from tests.support.automation import squad_files, trigger
from tests.support.repos import commit, write
from tests.support.squads import CONFIG, MANIFEST, REGISTRY, manifest, registry

FOLDER = ".github/workflows"


def not_ok(ran):
    found = {}
    for check in ran.json["checks"]:
        if check["status"] != "ok":
            said = f"{check['status']}: {check['detail']}"
            found[check["name"]] = found.get(check["name"], "") + said
    return found


def test_a_sound_project_passes_without_a_write_or_a_model_call(
    squad, fake_github, shop, issue, model
):
    write(squad.cwd, {f"{FOLDER}/ci.yml": "name: C++\non: push\n"})
    squad("init", "--action", "./")
    shop.organisation_secrets.append("ANTHROPIC_API_KEY")

    ran = squad("doctor", "--json", env={"GITHUB_TOKEN": fake_github.personal_token()})

    assert (ran.status, ran.json["ok"], not_ok(ran)) == (0, True, {})
    assert (fake_github.writes, model.conversations) == ([], [])


def test_every_fault_is_found_at_once_with_its_fix(squad, fake_github, shop):
    write(squad.cwd, {f"{FOLDER}/ci.yml": "name: CI\non: push\n"})
    squad("init", "--action", "./")
    fake_github.create_repo("other/api", {MANIFEST: manifest("api", "other/api")}).archived = True
    shop.actions_may_open_pulls = False
    files = {
        f"{FOLDER}/ci.yml": "name: Tests\non: push\n",
        CONFIG: '[models]\nreveiwer = "opus"\n"Doc Writer" = "haiku"\nscanner = "haiku"\n',
        REGISTRY: registry("other/api"),
        "test_shop.py": None,
    }
    commit(
        squad.cwd, squad_files(triggers=[trigger("triage", "event: issues.opened")], files=files)
    )

    ran = squad("doctor", "--json", env={"GITHUB_TOKEN": fake_github.personal_token()})

    found = not_ok(ran)
    assert (ran.status, ran.json["ok"]) == (1, False)
    assert found["roles"].count("failed") == 1 and "Did you mean reviewer" in found["roles"]
    assert "ANTHROPIC_API_KEY is not set" in found["model"]
    assert "gh secret set ANTHROPIC_API_KEY" in found["secret"]
    assert "Set `test`" in found["tests"]
    assert "gh label create squad-ready" in found["labels"]
    assert f"{shop.url}/settings/actions" in found["pull requests"]
    assert "other/api" in found["peers"]
    for stale in ['`workflows: ["Tests"]`', "No workflow is called CI", "waits for issues.opened"]:
        assert stale in found["workflows"]


def test_what_a_token_cannot_read_is_unknown_and_a_reader_fails(squad, fake_github, shop):
    squad("init", "--action", "./")
    found = not_ok(
        squad("doctor", "--json", env={"GITHUB_TOKEN": fake_github.personal_token("stranger")})
    )
    assert found["token"].startswith("failed: stranger cannot write")
    assert found["pull requests"].startswith("unknown")
    assert found["secret"].startswith("unknown")


def test_a_missing_sandbox_names_its_fix(squad, shop, tmp_path):
    (tmp_path / "git").symlink_to(shutil.which("git"))
    found = not_ok(squad("doctor", "--json", env={"PATH": str(tmp_path)}))
    assert "install bubblewrap" in found["sandbox"]


def test_outside_a_repository_the_rest_is_not_checked(squad):
    ran = squad("doctor")
    assert ran.status == 1 and "git init" in ran.stdout
    assert "unknown  peers          Not checked. Mend `repository` first." in ran.stdout
