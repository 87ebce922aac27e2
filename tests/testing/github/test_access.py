import jwt
import pytest


def test_a_workflow_token_writes_only_in_its_own_repository(fake_github, repo, http_client):
    fake_github.create_repo("acme/public")
    fake_github.create_repo("acme/private", private=True)
    api = http_client(fake_github.workflow_token(repo), below="/repos/acme")
    answers = [
        api.post(f"{name}/issues", json={"title": "Bug"}) for name in ("app", "public", "private")
    ]
    assert [answer.status_code for answer in answers] == [201, 403, 404]
    assert repo.issue(1).author == "github-actions[bot]"
    assert api.get(f"{fake_github.api_url}/user").status_code == 403


def test_a_workflow_token_has_only_the_permissions_of_its_job(fake_github, repo, http_client):
    repo.private = True
    api = http_client(fake_github.workflow_token(repo, {"issues": "read"}))
    answers = [api.get("issues"), api.post("issues"), api.get("contents/app.py")]
    assert [answer.status_code for answer in answers] == [200, 403, 403]


@pytest.mark.parametrize(
    ("login", "permission", "role"),
    [
        ("maintainer", "admin", "admin"),
        ("triager", "read", "triage"),
        ("github-actions[bot]", "none", ""),
    ],
)
def test_the_permission_is_coarser_than_the_role(bot, login, permission, role):
    answer = bot.get(f"collaborators/{login}/permission").json()
    assert (answer["permission"], answer["role_name"]) == (permission, role)


def test_an_app_gets_a_token_for_one_owner_and_one_hour(fake_github, repo, http_client, clock):
    fake_github.create_repo("other/private", private=True)
    app = fake_github.create_app()
    app.install("acme")
    now = clock.now().timestamp()
    claims = {"iss": app.client_id, "iat": now, "exp": now + 540}
    as_app = http_client(jwt.encode(claims, app.key, "RS256"), below="")
    assert as_app.get("orgs/other/installation").status_code == 404
    number = as_app.get("repos/acme/app/installation").json()["id"]
    api = http_client(
        as_app.post(f"app/installations/{number}/access_tokens").json()["token"], "/repos"
    )
    assert api.post("acme/app/issues", json={"title": "Bug"}).json()["user"]["login"] == app.login
    assert api.get("other/private").status_code == 404
    clock.sleep(3600)
    assert [api.get("acme/app").status_code, as_app.get("app").status_code] == [401, 401]


def test_a_json_web_token_signed_by_another_key_is_refused(fake_github, http_client, clock):
    app, now = fake_github.create_app(), clock.now().timestamp()
    claims = {"iss": app.client_id, "iat": now, "exp": now + 540}
    signed = jwt.encode(claims, fake_github.create_app("other").key, "RS256")
    assert http_client(signed, below="").get("app").status_code == 401
