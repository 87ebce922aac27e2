import pytest

SKILL = {
    ".squad/skills/helm/SKILL.md": "# Helm\n",
    ".squad/skills/helm/examples/chart.yaml": "name: x\n",
    ".squad/skills/helm/.env": "LOCAL=1\n",
}


def inbox(member):
    return list(member.folder.glob(".squad/decisions/inbox/*.md"))


def test_a_decision_is_recorded_and_each_affected_squad_is_told_once(squads, clock):
    app, web, data = squads("app", "web", "data")
    for _ in range(2):
        assert app("decide", "Retire v1", "--why", "It is slow", "--affects", "WEB").status == 0
        (notice,) = web.issues
        notice.close()
        clock.sleep(86_400)
    assert (notice.title, data.issues) == ("[decision] Retire v1", [])
    assert "It is slow" in notice.body
    (file,) = inbox(app)
    assert file.read_text().startswith("### 2026-06-01: Retire v1\n**By:** app\n")
    assert "Retire v1" in app("delegate", "web", "Move to v2", "--dry-run").stdout


def test_a_decision_gets_the_file_and_the_marker_that_0_1_0_gave_it(squads):
    """Under other names, repeating the command would record and announce it twice."""
    app, web, _ = squads("app", "web", "data")
    app("decide", "Retire v1", "--why", "It is slow", "--affects", "WEB")
    assert [file.name for file in inbox(app)] == ["app-retire-v1-06767f92.md"]
    assert "313f3ab1a55b4cf11c72069cdaf22dc1" in web.issues[0].body


def test_a_notice_whose_label_is_dropped_stands_and_is_logged(squads, fake_github):
    app, web = squads("app", "web")
    env = {"GITHUB_TOKEN": fake_github.personal_token("contributor")}
    result = app("--verbose", "decide", "Retire v1", "--affects", "web", env=env)
    (notice,) = web.issues
    assert result.status == 0 and notice.url in result.stdout
    assert "stands without its label" in result.stderr


def test_a_decision_that_affects_nobody_needs_no_github(squad):
    result = squad("decide", "Use", "UTC", "--json")
    assert "Use UTC" in (squad.cwd / result.json["path"]).read_text()


def test_a_mistyped_squad_records_nothing_but_one_that_cannot_be_told_stops_nothing(squads):
    app, web = squads("app", "web")
    squads.add("deaf", accepts=["prs"])
    assert (app("decide", "Retire v1", "--affects", "web,wbe").status, inbox(app)) == (2, [])
    assert app("decide", "Retire v1", "--affects", "deaf,web").status == 3
    assert (len(inbox(app)), len(web.issues)) == (1, 1)


def test_a_skill_is_offered_as_one_pull_request_and_never_written_directly(squads):
    app, web = squads("app", "web")
    app.write(SKILL)
    before = web.repo.git.resolve("main")
    for created in (True, False):
        result = app("skill", "offer", "web", "Helm", "--json")
        (pull,) = web.repo.pulls
        assert result.json == {"url": pull.url, "created": created}
    assert web.repo.git.resolve("main") == before
    offered = {path for path in web.repo.git.paths(pull.head) if "skills" in path}
    assert offered == set(SKILL) - {".squad/skills/helm/.env"}
    pull.merge()
    assert "already has" in app("skill", "offer", "web", "helm").stdout


def test_a_skill_gets_the_branch_that_0_1_0_gave_it(squads):
    """Under another name, an offer that was declined would be made again."""
    app, web = squads("app", "web")
    app.write({".squad/skills/helm/SKILL.md": "# Helm\n"})
    app("skill", "offer", "web", "helm")
    assert [pull.head for pull in web.repo.pulls] == ["squad/skill-helm-bd95f9b6"]


@pytest.mark.parametrize(
    ("accepts", "text", "cause"),
    [
        (["issues"], "# Helm", "does not accept prs"),
        (["prs"], "ghp_" + "a1B2" * 9, "SKILL.md contains a GitHub token"),
    ],
)
def test_a_skill_that_may_not_go_leaves_no_trace(squads, fake_github, accepts, text, cause):
    app = squads.add("app")
    squads.add("web", accepts=accepts)
    app.write({".squad/skills/helm/SKILL.md": text})
    result = app("skill", "offer", "web", "helm")
    assert (result.status, fake_github.writes) == (3, [])
    assert cause in result.stderr
