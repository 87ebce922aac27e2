import pytest

DRAFT = {"title": "Fix", "head": "fix", "base": "main", "draft": True}


@pytest.fixture(autouse=True)
def branch(repo):
    repo.commit({"app.py": "print('fixed')\n"}, branch="fix")


def test_a_second_pull_request_for_a_branch_is_refused(bot):
    assert bot.post("pulls", json=DRAFT).json()["draft"] is True
    again = bot.post("pulls", json=DRAFT)
    assert (again.status_code, again.json()["errors"][0]["message"]) == (
        422,
        "A pull request already exists for acme:fix.",
    )


def test_a_pull_request_without_commits_is_refused(repo, bot):
    repo.move("refs/heads/same", repo.git.branch("main"))
    assert "No commits between" in bot.post("pulls", json=DRAFT | {"head": "same"}).text


def test_actions_can_be_forbidden_to_open_pull_requests(repo, bot, person):
    repo.actions_may_open_pulls = False
    assert "not permitted to create" in bot.post("pulls", json=DRAFT).json()["message"]
    assert person.post("pulls", json=DRAFT).status_code == 201


def test_merging_closes_the_issues_that_are_named_outside_code(fake_github, repo):
    issues = [
        repo.open_issue("One"),
        repo.open_issue("Two"),
        fake_github.create_repo("acme/api").open_issue("Far"),
    ]
    repo.open_pull("fix", body="Closes #1, `fixes #2` and resolves acme/api#1").merge()
    assert [issue.state for issue in issues] == ["closed", "open", "closed"]
    assert repo.git.read("main", "app.py") == b"print('fixed')\n"


def test_a_conflict_shows_on_the_second_look_and_silences_reviews(fake_github, repo, bot):
    pull = repo.open_pull("fix")
    repo.commit({"app.py": "print('other')\n"})
    fake_github.take_deliveries()
    pull.review("CHANGES_REQUESTED", "No")
    assert [bot.get("pulls/1").json()["mergeable"] for _ in range(2)] == [None, False]
    assert fake_github.deliveries == []


def test_a_pull_request_from_a_fork_is_told_apart(repo, bot):
    fork = repo.fork("stranger")
    pull = repo.open_pull("fix", source=fork, by="stranger")
    tip = fork.commit({"more.py": ""}, branch="fix", by="stranger")
    assert bot.get("pulls", params={"head": "acme:fix"}).json() == []
    assert (bot.get("pulls/1").json()["head"]["repo"]["full_name"], pull.head_sha) == (
        "stranger/app",
        tip,
    )


def test_a_reply_joins_its_thread(repo, bot):
    repo.open_pull("fix").review("CHANGES_REQUESTED", "No", [("app.py", 1, "Why?")])
    (first,) = bot.get("pulls/1/comments").json()
    reply = bot.post(f"pulls/1/comments/{first['id']}/replies", json={"body": "Because"}).json()
    assert (reply["in_reply_to_id"], first["diff_hunk"][-15:]) == (first["id"], "+print('fixed')")


def test_the_log_of_a_failed_job_lies_behind_a_redirect(repo, bot):
    run = repo.run_workflow("fix", "failure", log="1 failed")
    (found,) = bot.get("actions/runs", params={"head_sha": run.sha}).json()["workflow_runs"]
    (job,) = bot.get(found["jobs_url"]).json()["jobs"]
    log = bot.get(bot.get(f"actions/jobs/{job['id']}/logs").headers["location"])
    assert log.text == "\ufeff2026-06-01T09:00:00.0000000Z 1 failed\n"
