import json

import pytest
import yaml

from tests.support.repos import make_repo, write

ACTION = "acme/squad-fleet@v1"
FOLDER = ".github/workflows"
WORKFLOW = f"{FOLDER}/squad.yml"
COMMIT = "0123456789abcdef0123456789abcdef01234567"


def contents(root):
    return {file: file.read_bytes() for file in root.rglob("*") if file.is_file()}


@pytest.fixture(autouse=True)
def installed_from(tmp_path, monkeypatch):
    """Installers record where a package came from, as the packaging standards describe."""
    folder = tmp_path / "site/squad_fleet-0.1.0.dist-info"
    write(folder, {"METADATA": "Name: squad-fleet\n"})
    monkeypatch.syspath_prepend(folder.parent)
    return lambda source: write(folder, {"direct_url.json": json.dumps(source)})


def test_init_writes_a_valid_project_and_a_second_run_changes_nothing(squad, make_project):
    root = make_project()

    first = squad("init", "--action", ACTION, "--squad", "Web Shop")

    for path in [WORKFLOW, ".squad/manifest.json", ".agents/squads/web-shop/SQUAD.md"]:
        assert f"Wrote {path}\n" in first.stdout
    assert "gh secret set ANTHROPIC_API_KEY" in first.stdout
    assert json.loads((root / ".squad/manifest.json").read_text())["capabilities"] == ["python"]
    assert squad("validate").status == 0

    write(root, {WORKFLOW: "# mine\n", ".squad/agents/lead/charter.md": "Mine.\n"})
    before = contents(root)
    second = squad("init", "--action", ACTION, "--squad", "Web Shop", "--json")
    assert (second.json["written"], contents(root)) == ([], before)
    assert WORKFLOW in second.json["kept"]


@pytest.mark.parametrize(
    ("url", "is_git", "action"),
    [
        ("https://github.com/acme/tool.git", True, f"acme/tool@{COMMIT}"),
        ("ssh://git@GitHub.com/acme/tool", True, f"acme/tool@{COMMIT}"),
        ("https://git.example.com/acme/tool.git", True, None),
        ("file:///srv/acme/tool", True, None),
        ("https://github.com/acme/tool/archive/main.zip", False, None),
    ],
)
def test_the_action_is_never_guessed(squad, make_project, installed_from, url, is_git, action):
    root = make_project()
    installed_from({"url": url} | ({"vcs_info": {"commit_id": COMMIT}} if is_git else {}))

    ran = squad("init")

    assert ran.status == 0 and (root / ".squad/team.md").exists()
    if action:
        assert f"- uses: {action}\n" in (root / WORKFLOW).read_text()
    else:
        assert not (root / FOLDER).exists() and "squad init --action OWNER/REPO@REF" in ran.stdout


def test_workflow_run_lists_the_workflows_that_check_our_branches(squad, make_project):
    workflows = {
        "a.yml": "\ufeffname: C++ CI\r\non: [push, pull_request]\r\n",
        "b.yaml": '"on":\n  push:\n',
        "c.yml": "name: Deploy\non: {push: {branches: [main]}}",
        "d.yml": "name: Release\non: {push: {tags: ['v*']}}",
        "e.yml": "name: Nightly\non: {schedule: [{cron: '0 0 * * *'}]}",
        "f.yml": "name: [broken",
        "old/g.yml": "name: Old\non: push",
    }
    root = make_project({f"{FOLDER}/{name}": text for name, text in workflows.items()})

    squad("init", "--action", ACTION)

    listed = yaml.safe_load((root / WORKFLOW).read_text())[True]["workflow_run"]["workflows"]
    assert listed == [f"{FOLDER}/b.yaml", r"C\+\+ CI"]


def test_the_ignore_file_keeps_its_bytes_and_line_endings(squad, make_project):
    before = b"\xef\xbb\xbf/.squad/log \r\ncaf\xe9\r\n!.squad/orchestration-log/"
    root = make_project({".gitignore": before})
    squad("init")
    assert (root / ".gitignore").read_bytes() == before + b"\r\n.squad/_upstream_repos/\r\n"


def test_a_project_that_is_not_on_github_still_gets_its_team(squad):
    make_repo(squad.cwd, {"app.py": ""})
    ran = squad("init")
    assert "Wrote .squad/team.md" in ran.stdout and "No manifest was written" in ran.stdout


def test_global_needs_no_repository(squad, home):
    assert "Wrote ~/.claude/squad/team.md" in squad("init", "--global").stdout
    assert (home / ".claude/squad/team.md").exists() and contents(squad.cwd) == {}
    assert "Nothing was missing" in squad("init", "--global").stdout


@pytest.mark.parametrize("action", ["acme/tool", "acme/tool@v1\n  run: id", "", "a/b@${{ x }}"])
def test_a_bad_action_writes_nothing(squad, make_project, action):
    before = contents(make_project())
    ran = squad("init", "--action", action)
    assert (ran.status, contents(squad.cwd)) == (2, before)
    assert "OWNER/REPO@REF" in ran.stderr


def test_nothing_is_written_through_a_link(squad, make_project, tmp_path):
    (tmp_path / "outside").mkdir()
    (make_project() / ".github").symlink_to(tmp_path / "outside")
    assert squad("init", "--action", ACTION).status == 2
    assert contents(tmp_path / "outside") == {}
