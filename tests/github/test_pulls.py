from urllib.parse import parse_qs, urlsplit

import pytest

from squad_fleet.core.repos import IssueRef
from squad_fleet.github import actions, pulls, repositories
from squad_fleet.github.errors import PullRequestsForbidden, Rejected
from squad_fleet.github.markers import Marker
from squad_fleet.github.repositories import FileEdit

BRANCH = "feat/日本+1"


@pytest.fixture(autouse=True)
def branch(repo):
    repo.commit({"a.py": "one\ntwo\n"}, branch=BRANCH)


def ensure(github, body="Closes #1"):
    return pulls.ensure_draft(github, "acme/app", BRANCH, "main", "feat: export", body)


def test_a_draft_is_opened_once_even_if_the_answer_is_lost(fake_github, client, repo):
    fake_github.when("POST .*/pulls").lose_answer()
    pull, created = ensure(client)
    assert created and pull.draft and not pull.from_fork
    assert ensure(client) == (pull, False)
    for _ in range(2):
        pull = pulls.rewrite(client, pull, "New evidence\n")
    assert [(each.head, each.body) for each in repo.pulls] == [(BRANCH, "New evidence")]
    assert len(fake_github.writes) == 2


def test_a_copy_that_loses_the_race_gets_the_winners_pull_request(fake_github, connect, repo):
    fake_github.when("POST .*/pulls").before(lambda: ensure(connect()))
    assert ensure(connect())[0].number == repo.pulls[0].number
    assert len(repo.pulls) == 1


def test_an_oversized_body_keeps_its_closing_keyword(client):
    assert ensure(client, "x" * 70_000 + "\n\nCloses #1")[0].body.endswith("Closes #1")


def test_where_actions_may_not_open_one_the_setting_is_named(fake_github, connect, repo):
    repo.actions_may_open_pulls = False
    with pytest.raises(PullRequestsForbidden, match="Allow GitHub Actions to create"):
        ensure(connect())
    assert (
        actions.may_open_pull_requests(connect(fake_github.personal_token()), "acme/app") is False
    )
    assert actions.may_open_pull_requests(connect(), "acme/app") is None
    link = urlsplit(pulls.compare_url(connect(), "acme/app", "a#b", "main", "A & B", "Closes #1"))
    assert link.path == "/acme/app/compare/main...a%23b"
    assert parse_qs(link.query) == {"quick_pull": ["1"], "title": ["A & B"], "body": ["Closes #1"]}


def test_a_commit_through_the_api_is_signed_and_intact(fake_github, client, repo):
    repo.add_rule("required_signatures")
    changes = [
        FileEdit("README.md", None),
        FileEdit("bin/run", b"\x00\xff\r\n", "100755"),
        FileEdit("link", b"bin/run", "120000"),
    ]
    commit = repositories.create_commit(
        client, "acme/app", [repo.git.resolve("main")], changes, "feat: run"
    )
    fake_github.when("POST .*/refs").lose_answer()
    repositories.advance_branch(client, "acme/app", "feat/run", commit.sha)
    assert commit.verified
    assert repo.git.resolve("feat/run") == commit.sha
    assert repo.git.read("feat/run", "bin/run") == b"\x00\xff\r\n"
    listing = repo.git.run("ls-tree", "-r", "--format=%(objectmode) %(path)", commit.tree)
    assert listing.splitlines() == ["100755 bin/run", "120000 link"]
    with pytest.raises(Rejected):
        repositories.advance_branch(client, "acme/app", BRANCH, commit.sha)


def test_threads_are_read_and_answered_once(fake_github, client, repo):
    pull = repo.open_pull(BRANCH, "Export")
    pull.review("CHANGES_REQUESTED", "Nearly", comments=[("a.py", 1, "Why?"), ("a.py", 2, "Typo")])
    pull.threads[1].resolved = True
    ref = IssueRef("acme/app", pull.number)
    assert [(r.state, r.body) for r in pulls.list_reviews(client, ref)] == [
        ("CHANGES_REQUESTED", "Nearly")
    ]
    fake_github.when("POST .*/replies").lose_answer()
    for _ in range(2):
        pulls.reply_in_thread(
            client, ref, pulls.list_threads(client, ref)[0].id, Marker("reply"), "Because."
        )
    threads = pulls.list_threads(client, ref)
    assert [(len(each.comments), each.resolved) for each in threads] == [(2, False), (1, True)]


def test_only_the_latest_run_of_a_workflow_counts_as_failing(client, repo):
    repo.run_workflow(BRANCH, "failure", name="Lint")
    repo.run_workflow(BRANCH, "success", name="Lint")
    repo.run_workflow(BRANCH, "failure", log="AssertionError: 1 != 2", name="CI")
    (run,) = actions.failed_runs(client, "acme/app", repo.git.resolve(BRANCH))
    (job,) = actions.failed_jobs(client, "acme/app", run)
    assert "AssertionError: 1 != 2" in actions.log_tail(client, "acme/app", job.id)


def test_a_forks_run_on_the_same_commit_is_not_our_failure(client, repo):
    repo.fork("stranger").run_workflow(BRANCH, "failure")
    assert [run.sha for run in repo.runs] == [repo.git.resolve(BRANCH)]
    assert actions.failed_runs(client, "acme/app", repo.git.resolve(BRANCH)) == []


def test_a_dispatch_arrives_with_its_inputs(fake_github, client, repo):
    workflow = "on:\n  workflow_dispatch:\n    inputs:\n      issue: {}\n"
    repo.commit({".github/workflows/squad.yml": workflow})
    fake_github.take_deliveries()
    actions.dispatch_workflow(client, "acme/app", "squad.yml", "main", {"issue": "7"})
    (started,) = fake_github.take_deliveries()
    assert started.payload["inputs"] == {"issue": "7"}
