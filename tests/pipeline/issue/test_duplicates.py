"""An issue for which somebody else has already opened a pull request."""

import pytest

from squad_fleet.core.repos import IssueRef
from squad_fleet.github import issues
from squad_fleet.github.closing_pulls import open_closing_pulls
from tests.support.follow_up import our_comments
from tests.support.polling import open_closing_pull

pytestmark = pytest.mark.usefixtures("untested")


@pytest.fixture(autouse=True)
def _short_runs(roles):
    roles.product_owner(criteria=[], questions=["Why?"])


def test_it_is_said_once_and_only_a_new_label_goes_ahead(
    fake_github, runner, shop, issue, model, relabel, run_pending_jobs, poll_dispatches
):
    labelled = fake_github.deliveries[-1]
    runner.install(shop)
    theirs = open_closing_pull(shop, issue, by="contributor")

    assert run_pending_jobs() == ["waiting"]
    (status,) = our_comments(issue)
    assert theirs.url in status and "apply `squad-ready` again" in status and issue.labels == []

    again = runner.run(labelled)
    assert again.outcome == "waiting" and "Setting up" not in again.stderr
    assert not poll_dispatches()
    assert our_comments(issue) == [status] and model.requests == []

    relabel()
    assert run_pending_jobs() == ["needs_answers"]
    issue.comment("Because.")
    assert run_pending_jobs() == ["dispatched", "needs_answers"]


def test_a_label_that_came_before_the_news_is_no_answer_to_it(
    fake_github, shop, issue, model, clock, run_pending_jobs
):
    def relabel_early():
        issue.unlabel("squad-ready")
        issue.label("squad-ready")
        clock.sleep(5)

    open_closing_pull(shop, issue)
    fake_github.when("POST .*/comments").before(relabel_early)

    assert run_pending_jobs() == ["waiting", "waiting"]
    assert model.requests == [] and issue.labels == []


def test_a_repeated_command_goes_ahead_unless_its_first_run_died(
    fake_github, shop, issue, clock, run_issue
):
    ref, held = "refs/squad/issues/1", []
    open_closing_pull(shop, issue)
    fake_github.when("DELETE .*/labels").before(lambda: held.append(shop.git.refs()[ref]))
    run_issue(expect="waiting")
    shop.git.set_ref(ref, held[0])
    clock.sleep(86_400)

    assert run_issue(expect="waiting").status == 4
    run_issue(expect="needs_answers")


def test_a_private_pull_request_is_not_named_on_a_public_issue(
    fake_github, squad, shop, issue, run_issue
):
    secret = fake_github.create_repo("acme/skunkworks", {"a": ""}, private=True)
    secret.commit({"a": "b"}, branch="work")
    secret.open_pull("work", "Fix", "Fixes acme/shop#1")
    squad.env["GITHUB_TOKEN"] = fake_github.personal_token()

    ended = run_issue(expect="waiting")

    assert "not public" in issue.comments[0].body
    saved = shop.git.run("log", "-p", "refs/squad/issues/1")
    assert "skunkworks" not in issue.comments[0].body + ended.stdout + ended.stderr + saved


def test_where_github_does_not_say_the_work_goes_ahead_with_a_note(fake_github, issue, run_issue):
    fake_github.when("graphql", times=None).fail(404)
    fake_github.when("GET .*/pulls", times=None).fail(403, "Resource not accessible by integration")

    run_issue("--plan", expect="needs_answers")

    assert "did not say whether another pull request" in issue.comments[0].body


@pytest.mark.usefixtures("either_api")
def test_only_open_pull_requests_that_close_the_issue_count(open_context, shop, issue):
    def pull(body, source=shop, **options):
        branch = f"work-{shop.next_number}"
        source.commit({branch: ""}, branch=branch)
        return shop.open_pull(branch, "Work", body, source=source, **options)

    shop.commit({"old": ""}, branch="stable")
    counting = [pull("Fixes #1", draft=True), pull(f"closes {issue.url}", shop.fork("stranger"))]
    pull("See #1"), pull("Fixes #11"), pull("Write `Fixes #1`"), pull("Fixes #1", base="stable")
    pull("Fixes #1").close()

    with open_context() as context:
        ours = issues.get(context.github, IssueRef(shop.name, issue.number))
        found = open_closing_pulls(context.github, ours)

    assert [each.url for each in found] == [each.url for each in counting]
