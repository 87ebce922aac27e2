"""What githubkit must not add to our requests, our errors or our start-up."""

import json
import logging
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from squad_fleet.github import actions, issues, labels, pulls, repositories
from squad_fleet.github.client import REPEATABLE
from squad_fleet.github.errors import Malformed, NotFound, OutcomeUnknown, Rejected, Unavailable
from squad_fleet.testing.server import HttpResponse, LoopbackServer


def test_no_api_version_and_no_option_of_ours_is_sent(connect):
    seen = []
    with LoopbackServer(lambda request: seen.append(request) or HttpResponse(201, b"{}")) as api:
        github = connect(env={"GITHUB_API_URL": f"{api.url}/api/v3"})
        github.rest.issues.create_label("acme", "app", name="bug", headers=REPEATABLE)

    (request,) = seen
    assert request.path == "/api/v3/repos/acme/app/labels"
    assert not [name for name in request.headers if name.lower().startswith(("x-", "repeatable"))]


@pytest.mark.parametrize("name", ["area/api", "why?", "c#", "100%", "a b+c", "%2F", "größe 🐛"])
def test_free_text_in_a_path_stays_escaped(client, repo, app_issue, issue_ref, name):
    labels.add(client, issues.get(client, issue_ref), [name])
    labels.remove(client, issues.get(client, issue_ref), name)
    assert issues.get(client, issue_ref).labels == ()

    repo.commit({f"{name}.md": "Text"}, "Add a file")
    assert repositories.RepoFiles(client, "acme/app").read(f"{name}.md") == b"Text"
    assert repositories.branch_tip(client, "acme/app", f"main#{name}") is None


@pytest.mark.parametrize("branch", ["a/b", "c#", "100%", "%2F", "a+b&c=d", "größe"])
def test_a_branch_is_found_whatever_its_name(client, repo, branch):
    parents, edits = [repo.git.resolve("main")], [repositories.FileEdit("new.md", b"Text")]
    for _ in range(2):  # the first creates the branch, and the second moves it
        parents = [repositories.create_commit(client, "acme/app", parents, edits, "Add").sha]
        repositories.advance_branch(client, "acme/app", branch, parents[0])
    pull, _ = pulls.ensure_draft(client, "acme/app", branch, "main", "Add", "")

    assert repositories.branch_tip(client, "acme/app", branch) == parents[0]
    assert pulls.for_branch(client, "acme/app", branch) == [pull]
    files = repositories.RepoFiles(client, "acme/app", branch)
    assert "new.md" in files.paths() and files.read("new.md") == b"Text"


def test_a_persons_repositories_and_the_secrets_are_asked_for_with_the_right_token(connect):
    answers = {
        "/user": {"login": "ada"},
        "/user/repos": [],
        "/repos/acme/app/actions/secrets": {"secrets": [{"name": "OURS"}]},
        "/repos/acme/app/actions/organization-secrets": {"secrets": [{"name": "SHARED"}]},
    }
    seen = []

    def answer(request):
        seen.append((request.path, request.headers["authorization"]))
        found = request.path in answers
        return HttpResponse(200 if found else 404, json.dumps(answers.get(request.path)).encode())

    with LoopbackServer(answer) as api:
        tokens = {"GITHUB_TOKEN": "dummy-own", "SQUAD_FLEET_TOKEN": "dummy-fleet"}
        github = connect(env=tokens | {"GITHUB_API_URL": api.url})
        assert repositories.list_for_owner(github, "ada") == []
        assert actions.secret_names(github, "acme/app") == {"OURS", "SHARED"}

    assert seen == [
        ("/orgs/ada/repos", "Bearer dummy-fleet"),
        ("/user", "Bearer dummy-fleet"),
        ("/user/repos", "Bearer dummy-fleet"),
        ("/repos/acme/app/actions/secrets", "Bearer dummy-own"),
        ("/repos/acme/app/actions/organization-secrets", "Bearer dummy-own"),
    ]


def test_a_request_that_cannot_be_built_is_an_error_of_ours(client, issue_ref):
    with pytest.raises(Unavailable, match="InvalidURL"):
        repositories.get(client, "acme/a\npp")
    with pytest.raises(Unavailable, match="UnicodeEncodeError"):
        client.rest.issues.update("acme", "app", issue_ref.number, body="half an emoji: \ud83d")


def test_an_endpoint_raises_our_own_errors_and_repeats_no_write(fake_github, client):
    with pytest.raises(NotFound):
        client.rest.repos.get("acme", "missing")
    fake_github.when("POST").fail(502)
    with pytest.raises(OutcomeUnknown):
        client.rest.issues.create("acme", "app", title="Task")
    assert [exchange.method for exchange in fake_github.log] == ["GET", "POST"]


def test_a_page_that_is_not_json_passes_for_neither_a_read_nor_a_write(connect):
    with LoopbackServer(lambda _: HttpResponse(200, b"<p>Sign in</p>")) as proxy:
        github = connect(env={"GITHUB_API_URL": proxy.url})
        with pytest.raises(Malformed, match="is not JSON"):
            repositories.get(github, "acme/app")
        with pytest.raises(Malformed, match="is not JSON"):
            github.rest.issues.update("acme", "app", 1, state="closed")


def test_the_generated_models_are_never_imported(client, issue_ref):
    issues.close(client, issues.get(client, issue_ref))

    ours = [name for name in sys.modules if name.startswith("githubkit_schemas.")]
    assert not [name for name in ours if ".models." in name or ".types" in name]


def test_another_thread_uses_the_same_transport(client, issue_ref):
    issues.get(client, issue_ref)
    with ThreadPoolExecutor() as pool:
        assert pool.submit(issues.get, client, issue_ref).result().is_open
    assert (client.counts.sent, client.counts.not_modified) == (2, 1)


def test_the_log_names_each_request_and_wait(fake_github, client, caplog):
    fake_github.when("GET").limit(7)
    with caplog.at_level(logging.DEBUG, "squad_fleet"):
        repositories.get(client, "acme/app")

    assert caplog.messages == [
        "GET /repos/acme/app: 403",
        "Waiting 7.0 s: GitHub's secondary rate limit holds GITHUB_TOKEN",
        "GET /repos/acme/app: 200",
    ]


def test_the_log_holds_no_page_that_cannot_be_decoded(connect, caplog):
    page = HttpResponse(400, "<p>Zugriff für Gäste gesperrt</p>".encode("latin-1"))
    with LoopbackServer(lambda _: page) as proxy, caplog.at_level(logging.DEBUG, "squad_fleet"):
        github = connect(env={"GITHUB_API_URL": proxy.url})
        with pytest.raises(Rejected, match="HTTP 400"):
            repositories.get(github, "acme/app")

    assert "can't decode" in caplog.text and "gesperrt" not in caplog.text
