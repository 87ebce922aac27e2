"""Enterprise servers, proxies and emulators lack some of what github.com has."""

import json
from dataclasses import replace

import pytest

from squad_fleet.testing.github.rest.api import RestCall
from squad_fleet.testing.server import HttpResponse
from tests.support.polling import make_hq, open_closing_pull, poll_states
from tests.support.squads import MANIFEST, manifest

MINOR = r"graphql|/repos/[^/]+/[^/]+/labels|/reviews|/check-runs|/status$"


@pytest.fixture
def rewriting(monkeypatch):
    """As a proxy would: `change(path, answer)` gives the body of each successful REST read."""

    def install(change):
        answer = RestCall.answer

        def rewritten(call):
            response = answer(call)
            if call.exchange.method != "GET" or response.status != 200:
                return response
            body = change(call.exchange.path, json.loads(response.body))
            return replace(response, headers={}, body=json.dumps(body).encode())

        monkeypatch.setattr(RestCall, "answer", rewritten)

    return install


def without(*keys):
    def change(path, answer):
        if isinstance(answer, list):
            return [change(path, each) for each in answer]
        return {key: value for key, value in answer.items() if key not in keys}

    return change


@pytest.mark.parametrize(
    ("lacking", "status", "proposed"),
    [
        (f"{MINOR}|/permission", 404, "in_review"),
        (f"{MINOR}|/user$", 501, "in_review"),
        ("graphql|/pulls", 405, "open"),
    ],
)
def test_work_is_delegated_and_followed_without_minor_endpoints(
    fake_github, squads, rewriting, lacking, status, proposed
):
    web, api = squads("web", "api")
    fake_github.when(lacking, times=None).fail(status)
    rewriting(without("permissions", "archived", "has_issues", "state_reason", "size", "type"))
    assert len(web("discover", "--org", "acme", "--json").json["squads"]) == 2
    for created in (True, False):
        result = web("delegate", "api", "Add an endpoint", "--json")
        assert (result.status, result.json["created"]) == (0, created)
    pull = open_closing_pull(api.repo, api.issues[0])
    assert poll_states(web) == [proposed]
    pull.merge()
    assert (poll_states(web), web.issues[0].state) == (["completed"], "closed")


def test_a_server_that_names_nobody_gets_no_second_issue(fake_github, squads):
    web, api = squads("web", "api")
    fake_github.when("graphql|/user$|/permission", times=None).fail(404)
    for _ in range(2):
        assert "list it in `trusted_bots`" in web("delegate", "api", "Add an endpoint").stderr
    web.write({".squad/config.toml": 'trusted_bots = ["maintainer"]'})
    assert web("delegate", "api", "Add an endpoint").status == 0
    assert (len(web.issues), len(api.issues)) == (1, 1)


def test_a_workflow_needs_no_graphql_to_delegate(fake_github, squads):
    web, api = squads("web", "api")
    fake_github.when("graphql", times=None).fail(404)
    env = fake_github.environment(web.repo) | {"SQUAD_FLEET_TOKEN": fake_github.personal_token()}
    assert [web("delegate", "api", "Add it", env=env).status for _ in range(2)] == [0, 0]
    assert (len(web.issues), len(api.issues)) == (1, 1)


def test_without_graphql_hq_routes_only_what_is_untouched_since_its_label(
    fake_github, squads, clock
):
    hq, web = squads("hq", "web")
    make_hq(hq, ["acme/web"])
    fake_github.when("graphql", times=None).fail(404)
    for title in ("Untouched", "Edited"):
        issue = hq.repo.open_issue(title, labels=["squad:web"])
    clock.sleep(5)
    issue.edit(body="Something else")
    assert hq("poll").status == 0
    assert [each.title for each in web.issues] == ["[from-hq] Untouched"]


@pytest.mark.parametrize(
    "body",
    [
        b"<html>Sign in</html>",
        b"[]",
        b'{"errors": [{"message": "Field \'stateReason\' does not exist"}]}',
        b'{"data": {"r0": {"name": "web"}, "r1": {"issues": null}}}',
    ],
)
def test_rest_answers_where_graphql_is_of_no_use(squads, monkeypatch, body):
    web, _ = squads("web", "api")
    answer = "squad_fleet.testing.github.graphql_api.GraphCall.answer"
    monkeypatch.setattr(answer, lambda _: HttpResponse(200, body=body))
    result = web("poll", "--json")
    assert (result.status, [each["state"] for each in result.json["repos"]]) == (0, ["ok", "ok"])


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (without("private"), "private: Field required"),
        (lambda path, answer: {} if path.endswith("/issues") else answer, "is not a list"),
    ],
)
def test_an_answer_that_lacks_what_we_need_is_unknown(squads, rewriting, change, cause):
    web = squads.add("web")
    rewriting(change)
    result = web("poll")
    assert (result.status, cause in result.stderr) == (4, True)


def test_a_server_that_does_not_paginate_is_read_once(fake_github, squads, rewriting):
    web = squads.add("web")
    facts = {"id": 1, "full_name": "acme/old", "html_url": "", "private": False, "archived": True}
    rewriting(lambda path, answer: [facts] * 100 if path.endswith("/repos") else answer)
    assert web("discover", "--org", "acme").status == 0
    assert sum(each.path.endswith("/repos") for each in fake_github.log) == 2


def test_a_persons_own_private_squads_are_found_however_the_owner_is_typed(fake_github, squads):
    web = squads.add("web")
    files = {MANIFEST: manifest("mine", "maintainer/mine")}
    fake_github.create_repo("maintainer/mine", files, private=True)
    assert "mine → maintainer/mine" in web("discover", "--org", "@Maintainer").stdout
    polled = web("poll", "--org", f"{fake_github.url}/maintainer/", "--json").json
    assert [each["repo"] for each in polled["repos"]] == ["acme/web", "maintainer/mine"]
