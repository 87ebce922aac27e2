import httpx
import pytest

from tests.support.pygithub import pygithub


def test_a_list_paginates_and_holds_pull_requests(repo, bot):
    for number in range(31):
        repo.open_issue(f"Issue {number}")
    repo.commit({"new.py": ""}, branch="change")
    repo.open_pull("change")
    first = bot.get("issues")
    second = bot.get(first.links["next"]["url"])
    assert (len(first.json()), [item["number"] for item in second.json()]) == (30, [2, 1])
    assert "pull_request" in first.json()[0]
    assert "next" not in second.links


def test_a_list_is_narrowed_by_all_its_labels_and_by_time(repo, bot, clock):
    old, _ = repo.open_issue("Both", labels=["a", "b"]), repo.open_issue("One", labels=["a"])
    clock.sleep(60)
    old.comment("News")
    for query in ({"labels": "A,b"}, {"since": "2026-06-01T09:01:00Z"}):
        assert [item["title"] for item in bot.get("issues", params=query).json()] == ["Both"]


@pytest.mark.parametrize(
    ("login", "kept"), [("maintainer", ["bug"]), ("triager", []), ("stranger", [])]
)
def test_labels_of_a_new_issue_are_dropped_without_push_access(
    fake_github, repo, http_client, login, kept
):
    answer = http_client(fake_github.personal_token(login)).post(
        "issues", json={"title": "Bug", "labels": ["bug"]}
    )
    assert (answer.status_code, repo.issue(1).labels) == (201, kept)


@pytest.mark.parametrize(("login", "status"), [("triager", 200), ("stranger", 403)])
def test_labelling_an_issue_takes_the_triage_role(fake_github, repo, http_client, login, status):
    repo.open_issue("Bug")
    answer = http_client(fake_github.personal_token(login)).post(
        "issues/1/labels", json={"labels": ["bug"]}
    )
    assert answer.status_code == status


@pytest.mark.parametrize(
    "fields", [{"title": " "}, {"title": "x" * 257}, {"body": "x" * 65_537}, {"labels": ["x" * 51]}]
)
def test_what_is_empty_or_too_long_is_refused(repo, bot, fields):
    assert bot.post("issues", json={"title": "Bug"} | fields).status_code == 422
    assert repo.issues == []


def test_a_transferred_issue_redirects_and_a_deleted_one_is_gone(fake_github, repo, bot):
    repo.open_issue("Moved").transfer(fake_github.create_repo("acme/other"))
    repo.open_issue("Deleted").delete()
    repo.open_issue("Out of sight").transfer(fake_github.create_repo("acme/hidden", private=True))
    assert [bot.get(f"issues/{number}").status_code for number in (1, 2, 3)] == [301, 410, 404]
    assert bot.get("issues/1", follow_redirects=True).json()["html_url"].endswith("other/issues/1")


def test_a_renamed_repository_redirects_reads_and_writes(repo, bot):
    repo.rename("acme/new")
    assert [bot.get("issues").status_code, bot.post("issues").status_code] == [301, 307]
    bot.post("issues", json={"title": "Bug"}, follow_redirects=True)
    assert repo.issue(1).url.endswith("/acme/new/issues/1")


@pytest.mark.parametrize(
    ("setting", "value", "status"), [("archived", True, 403), ("has_issues", False, 410)]
)
def test_some_repositories_take_no_issues(repo, bot, setting, value, status):
    setattr(repo, setting, value)
    assert bot.post("issues", json={"title": "Bug"}).status_code == status


def test_the_history_names_who_labelled_and_renamed(fake_github, repo, bot):
    repo.open_issue("Bug", labels=["squad-ready"], by="triager").edit("Feature", by="stranger")
    fake_github.delete_user("stranger")
    labelled, renamed = bot.get("issues/1/events").json()
    assert (labelled["actor"]["login"], labelled["label"]["name"]) == ("triager", "squad-ready")
    assert (renamed["actor"], renamed["rename"]) == (None, {"from": "Bug", "to": "Feature"})


def test_a_private_attachment_is_served_only_by_its_fresh_signed_url(repo, bot, clock):
    repo.private = True
    plain = repo.attach(b"picture")
    repo.open_issue("Bug", f"![shot]({plain})")
    html = bot.get("issues/1", headers={"Accept": "application/vnd.github.html+json"}).json()
    signed = html["body_html"].split('"')[1]
    assert (bot.get(plain).status_code, bot.get(signed).content) == (404, b"picture")
    clock.sleep(301)
    assert bot.get(signed).status_code == httpx.codes.NOT_FOUND


def test_pygithub_lists_an_organisation_and_works_on_an_issue(fake_github, repo):
    github = pygithub(fake_github.api_url, fake_github.personal_token())
    (found,) = github.get_organization("acme").get_repos()
    found.create_issue("Bug", labels=["bug"]).create_comment("Seen")
    assert [issue.comments for issue in found.get_issues(labels=["bug"])] == [1]
    assert found.get_contents("app.py").decoded_content == b"print('hello')\n"
