from itertools import pairwise

import httpx
import pytest

from squad_fleet.core.errors import BadInput
from squad_fleet.core.secrets import SecretFound, Secrets
from squad_fleet.github import comments, issues, repositories
from squad_fleet.github.addresses import Addresses
from squad_fleet.github.errors import Forbidden, RateLimited, Unavailable
from squad_fleet.github.etags import ETagCache
from squad_fleet.github.markers import Marker
from squad_fleet.testing.server import HttpResponse, LoopbackServer

NOTE = Marker("note")


def seconds_spent(clock, action):
    start = clock.now()
    action()
    return (clock.now() - start).total_seconds()


def cached(github):
    return [file for file in github.host.cache_dir.rglob("*") if file.is_file()]


def test_a_second_run_reads_for_free_and_still_sees_changes(
    fake_github, connect, app_issue, issue_ref
):
    token = fake_github.personal_token()
    issues.get(connect(token), issue_ref)
    left, again = fake_github.limits.remaining(token), connect(token)
    assert issues.get(again, issue_ref).title == "Add export"
    assert (again.counts.sent, again.counts.not_modified) == (1, 1)
    assert fake_github.limits.remaining(token) == left
    app_issue.edit(title="Add import")
    assert issues.get(again, issue_ref).title == "Add import"


def test_an_unchanged_full_page_does_not_hide_the_next(client, app_issue, issue_ref):
    for number in range(100):
        app_issue.comment(f"Comment {number}")
    assert len(comments.list_comments(client, issue_ref)) == 100
    app_issue.comment("One more")
    assert comments.list_comments(client, issue_ref)[-1].body == "One more"


@pytest.mark.parametrize("damage", [lambda _: b"", lambda old: old[:-9], lambda _: b"\xff\n\n\n"])
def test_a_corrupt_cache_is_harmless(client, issue_ref, damage):
    issues.get(client, issue_ref)
    (file,) = cached(client)
    file.write_bytes(damage(file.read_bytes()))
    assert issues.get(client, issue_ref).title == "Add export"


def test_a_cache_that_cannot_be_written_is_harmless(connect, issue_ref, tmp_path):
    (tmp_path / "file").touch()
    assert issues.get(connect(env={"XDG_CACHE_HOME": str(tmp_path / "file")}), issue_ref).is_open


def test_the_cache_never_holds_a_token(client, app_issue, issue_ref):
    token = client.token("acme/app")
    app_issue.comment(f"Somebody pasted {token}")
    issues.get(client, issue_ref)
    comments.list_comments(client, issue_ref)
    (file,) = cached(client)
    assert token.encode() not in file.read_bytes()


def test_the_cache_drops_the_tokens_that_github_embeds_and_stays_bounded(tmp_path):
    etags = ETagCache(tmp_path, Secrets(), max_bytes=100_000)
    body = {"temp_clone_token": "DUMMY1", "download_url": "/f?token=DUMMY2", "pad": "x" * 5000}
    for number in range(100):
        etags.keep(f"/{number}", "", "", httpx.Response(200, headers={"etag": "e"}, json=body))
    stored = b"".join(file.read_bytes() for file in tmp_path.glob("*/*"))
    assert len(stored) <= 100_000
    assert b"DUMMY" not in stored
    assert etags.find("/99", "", "").etag == "e"


def test_a_burst_of_writes_is_paced_and_meets_no_limit(fake_github, client, clock, issue_ref):
    times = []
    fake_github.when("POST", times=None).before(lambda: times.append(clock.now()))
    for number in range(85):
        client.rest.issues.create_comment("acme", "app", issue_ref.number, body=str(number))
    assert {(later - earlier).total_seconds() for earlier, later in pairwise(times)} == {1}
    assert {exchange.status for exchange in fake_github.log} == {201}


@pytest.mark.parametrize(
    ("retry_after", "status", "times", "waited"),
    [(7, 403, 1, 7), (7, 429, 1, 7), (None, 403, 1, 60), (None, 429, 2, 180)],
)
def test_a_secondary_limit_is_waited_out(
    fake_github, client, clock, app_issue, issue_ref, retry_after, status, times, waited
):
    fake_github.when("POST .*/comments", times=times).limit(retry_after, status)
    assert seconds_spent(clock, lambda: comments.upsert(client, issue_ref, NOTE, "Hello")) == waited
    assert len(app_issue.comments) == 1


def test_a_limit_that_stays_ends_the_run_unfinished_and_is_not_hammered(
    fake_github, client, issue_ref
):
    fake_github.when("GET", times=None).limit(None)
    for _ in range(2):
        with pytest.raises(RateLimited, match=r"again after 09:\d\d UTC") as stopped:
            issues.get(client, issue_ref)
    assert stopped.value.exit_status == 4
    assert len(fake_github.log) == 4


def test_a_primary_limit_is_waited_for_only_if_it_ends_soon(fake_github, client, clock, issue_ref):
    fake_github.limits.set_remaining(client.token("acme/app"), 0)
    with pytest.raises(RateLimited, match="REST rate limit of GITHUB_TOKEN is used up"):
        issues.get(client, issue_ref)
    clock.sleep(58 * 60)
    assert seconds_spent(clock, lambda: issues.get(client, issue_ref)) == 121


def test_the_graphql_limit_arrives_as_status_200(fake_github, client):
    fake_github.limits.set_remaining(client.token("acme/app"), 0, "graphql")
    with pytest.raises(RateLimited, match="GraphQL"):
        client.query("acme/app", "query { viewer { login } }")
    assert repositories.get(client, "acme/app").name == "acme/app"


def test_reads_leave_a_reserve(fake_github, client, issue_ref):
    token = client.token("acme/app")
    fake_github.limits.set_remaining(token, 201)
    with client.keeping_reserve(0.2):
        issues.get(client, issue_ref)
        with pytest.raises(RateLimited, match="reserve"):
            repositories.get(client, "acme/app")
    assert fake_github.limits.remaining(token) == 200
    assert repositories.get(client, "acme/app").name == "acme/app"


def test_a_missing_permission_is_not_retried(fake_github, connect, repo, issue_ref):
    github = connect(fake_github.workflow_token(repo, {"issues": "read"}))
    with pytest.raises(Forbidden, match="Give GITHUB_TOKEN"):
        comments.upsert(github, issue_ref, NOTE, "Hello")
    assert [exchange.method for exchange in fake_github.log] == ["GET", "POST"]


def test_reads_survive_a_passing_failure_and_report_a_lasting_one(fake_github, client, issue_ref):
    fake_github.when("GET").hang_up()
    fake_github.when("GET", skip=1).fail(502)
    assert issues.get(client, issue_ref).is_open
    fake_github.when("GET", times=None).fail(503)
    with pytest.raises(Unavailable, match="503"):
        issues.get(client, issue_ref)


def test_a_write_to_a_renamed_repository_stays_a_write(client, repo, app_issue, issue_ref):
    repo.rename("acme/renamed")
    comments.upsert(client, issue_ref, NOTE, "First")
    comments.upsert(client, issue_ref, NOTE, "Second")
    assert [comment.body for comment in app_issue.comments] == [NOTE.above("Second")]
    assert issues.get(client, issue_ref).ref.repo == "acme/renamed"


def test_the_token_never_follows_a_redirect_to_another_server(connect):
    seen = []
    with (
        LoopbackServer(lambda request: seen.append(request) or HttpResponse(200, b"{}")) as other,
        LoopbackServer(lambda _: HttpResponse(307, headers={"Location": other.url})) as api,
    ):
        github = connect(env={"GITHUB_API_URL": api.url})
        with pytest.raises(Unavailable):
            github.rest.issues.create("acme", "app", title="Task")
        with pytest.raises(Unavailable):
            repositories.get(github, "acme/app")
    assert not seen


def test_a_secret_anywhere_in_a_write_is_refused(fake_github, client):
    nested = {"client_payload": {"notes": ["key " + "sk-ant-" + "dummy" * 5]}}
    with pytest.raises(SecretFound, match="an Anthropic key"):
        client.rest.repos.create_dispatch_event("acme", "app", data=nested)
    assert not fake_github.log


def test_a_new_token_also_reads_an_unchanged_answer_for_free(fake_github, connect, issue_ref):
    issues.get(connect(), issue_ref)
    assert issues.get(connect(), issue_ref).title == "Add export"
    assert [each.status for each in fake_github.log] == [200, 304]


@pytest.mark.parametrize("typed", ["localhost", "http://[::1", "http://127.0.0.1:x", "http://a\tb"])
def test_an_address_that_is_no_url_is_refused(typed):
    with pytest.raises(BadInput, match="GITHUB_API_URL is not a URL"):
        Addresses.in_environment({"GITHUB_API_URL": typed})
