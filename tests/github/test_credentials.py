import pytest

from squad_fleet.core.errors import BadInput
from squad_fleet.github import comments, issues, people, repositories
from squad_fleet.github.addresses import Addresses
from squad_fleet.github.errors import BadCredentials, NotFound
from squad_fleet.github.markers import Marker

TASK = Marker("task")


@pytest.fixture
def app(fake_github, repo):
    app = fake_github.create_app("squad-app")
    for name in ("acme/api", "acme/web", "partner/sdk"):
        fake_github.create_repo(name, private=True)
    app.install("acme")
    app.install("partner")
    return app


@pytest.fixture
def app_env(app):
    return {"SQUAD_APP_CLIENT_ID": app.client_id, "SQUAD_APP_PRIVATE_KEY": app.private_key}


def author_in(github, repo):
    return issues.ensure_issue(github, repo, TASK, "Task", "Text")[0].author


def minted(fake_github):
    return sum(exchange.path.endswith("/access_tokens") for exchange in fake_github.log)


def test_gh_token_wins_over_github_token(fake_github, connect):
    github = connect(env={"GH_TOKEN": fake_github.personal_token("writer") + "\n"})
    assert author_in(github, "acme/app") == "writer"


def test_the_token_of_gh_is_the_last_resort_and_becomes_a_secret(fake_github, connect, tmp_path):
    token = fake_github.personal_token("writer")
    (tmp_path / "gh").write_text(f'#!/bin/sh\n[ "$1 $2" = "auth token" ] && echo {token}\n')
    (tmp_path / "gh").chmod(0o755)
    github = connect(env={"GITHUB_TOKEN": "", "PATH": str(tmp_path)})
    assert author_in(github, "acme/app") == "writer"
    assert github.host.secrets.find(token) == "the token of gh"


@pytest.mark.parametrize(
    ("env", "fix"),
    [
        ({"GITHUB_TOKEN": ""}, "Set GH_TOKEN"),
        ({"GITHUB_TOKEN": "dummy-but-wrong"}, "rejects GITHUB_TOKEN"),
        ({"GITHUB_TOKEN": "two\nlines"}, "Copy it again"),
        ({"SQUAD_APP_CLIENT_ID": "Iv1"}, "Set both"),
        ({"SQUAD_APP_CLIENT_ID": "Iv1", "SQUAD_APP_PRIVATE_KEY": "key.pem"}, "not a private key"),
    ],
)
def test_bad_credentials_are_named_with_their_fix(connect, tmp_path, env, fix):
    with pytest.raises(BadCredentials, match=fix):
        repositories.get(connect(env=env | {"PATH": str(tmp_path)}), "acme/api")


def test_the_fleet_token_is_for_other_repositories_only(fake_github, connect):
    fake_github.create_repo("acme/api")
    github = connect(env={"SQUAD_FLEET_TOKEN": fake_github.personal_token("maintainer")})
    assert author_in(github, "acme/api") == "maintainer"
    assert author_in(github, "ACME/App") == "github-actions[bot]"


def test_publishing_with_the_app_is_opted_into(connect, app_env):
    assert people.our_login(connect(env=app_env), "acme/app") == "github-actions[bot]"
    assert author_in(connect(env=app_env, publish_with="app"), "acme/app") == "squad-app[bot]"


def test_a_fleet_of_two_owners_gets_one_token_for_each(fake_github, connect, app_env):
    github = connect(env=app_env)
    for name in ("acme/api", "partner/sdk", "ACME/web"):
        assert author_in(github, name) == "squad-app[bot]"
    assert minted(fake_github) == 2
    assert github.token("acme/api") == github.token("acme/web") != github.token("partner/sdk")


def test_an_owner_without_the_app_is_told_to_install_it(fake_github, connect, app_env):
    fake_github.create_repo("other/lib")
    with pytest.raises(NotFound, match="not installed on other/lib"):
        repositories.get(connect(env=app_env), "other/lib")


def test_an_app_token_is_renewed_before_it_expires(fake_github, connect, app_env, clock):
    github = connect(env=app_env)
    first = github.token("acme/api")
    clock.sleep(58 * 60)
    assert github.token("acme/api") != first
    assert author_in(github, "acme/api") == "squad-app[bot]"
    assert 401 not in {exchange.status for exchange in fake_github.log}


def test_an_app_token_that_dies_in_mid_write_loses_nothing(
    fake_github, connect, app_env, issue_ref, app_issue
):
    github = connect(env=app_env, publish_with="app")
    token = github.token("acme/app")
    fake_github.when("POST .*/comments").before(lambda: fake_github.revoke(token))
    comments.upsert(github, issue_ref, TASK, "Done")
    assert [comment.body for comment in app_issue.comments] == [TASK.above("Done")]
    assert minted(fake_github) == 2


@pytest.mark.parametrize(
    ("server", "api", "graphql"),
    [
        ("", "https://api.github.com", "https://api.github.com/graphql"),
        ("https://a.ghe.com", "https://api.a.ghe.com", "https://api.a.ghe.com/graphql"),
        ("https://git.example/", "https://git.example/api/v3", "https://git.example/api/graphql"),
    ],
)
def test_the_api_is_derived_from_the_server(server, api, graphql):
    urls = Addresses.in_environment({"GITHUB_SERVER_URL": server})
    assert (urls.api, urls.graphql) == (api, graphql)


def test_an_address_that_is_no_url_is_refused():
    with pytest.raises(BadInput, match="GITHUB_API_URL"):
        Addresses.in_environment({"GITHUB_API_URL": "git.example"})
