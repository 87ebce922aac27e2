import json
import subprocess
import sys

import pytest

from tests.support.repos import write
from tests.support.squads import FLEET, MANIFEST, REGISTRY, UPSTREAM, manifest, registry


def local(squad, name, text=None):
    write(folder := squad.cwd.parent / name, {MANIFEST: text or manifest(name)})
    return folder


def names(result):
    return [found["name"] for found in result.json["squads"]]


def test_it_prints_name_repository_and_capabilities_and_filters_by_capability(squad):
    local(squad, "platform", manifest("platform-squad", "acme/platform", ["helm", "CI-CD"]))
    local(squad, "web")
    write(squad.cwd, {REGISTRY: registry("../platform/.squad/", "../web")})
    line = "platform-squad → acme/platform (helm, CI-CD)\n"
    assert squad("discover").stdout == f"{line}web → acme/web (general)\n"
    assert squad("discover", "--capability", "ci-cd").stdout == line
    assert squad("discover", "--capability", "ci").stdout == ""


def test_it_reads_every_source_without_cloning(squad, fake_github):
    for name in ("git", "listed", "central", "in-org"):
        fake_github.create_repo(f"acme/{name}", {MANIFEST: manifest(name)})
    fake_github.create_repo("acme/old", {MANIFEST: manifest("old")}).archived = True
    fake_github.create_repo("acme/bare")
    hq = fake_github.create_repo(
        "acme/hq", {REGISTRY: registry("acme/central", f"acme/hq/{REGISTRY}")}
    )
    upstreams = [
        {"name": "folder", "type": "local", "source": str(local(squad, "folder"))},
        {"name": "git", "type": "git", "source": f"{fake_github.url}/acme/git.git", "ref": "main"},
        {"name": "export", "type": "export", "source": "export.json"},
    ]
    files = {
        UPSTREAM: json.dumps({"upstreams": upstreams}),
        REGISTRY: registry("https://github.com/ACME/Listed", f"acme/hq/{REGISTRY}"),
        FLEET: json.dumps({"children": [{"name": "child", "repo": "acme/bare"}]}),
    }
    write(squad.cwd, files)
    result = squad("discover", "--org", "acme", "--json", env=fake_github.environment(hq))
    assert [(found["name"], found["source"]) for found in result.json["squads"]] == [
        ("folder", "upstream"),
        ("git", "upstream"),
        ("listed", "registry"),
        ("central", "registry"),
        ("child", "fleet"),
        ("in-org", "org"),
    ]
    assert (result.status, result.json["problems"]) == (0, [])
    assert not [exchange for exchange in fake_github.log if str(exchange).startswith("FETCH")]


def test_what_is_broken_is_named_with_its_cause_and_spoils_nothing_else(squad):
    local(squad, "good")
    local(squad, "cut", '{"name": ')
    local(squad, "odd", manifest("odd", accepts=["email"]))
    local(squad, "huge", " " * 1_000_001)
    paths = ["../cut", "../odd", "../huge", r"C:\Users\someone\squad", "../good"]
    write(squad.cwd, {REGISTRY: json.dumps([*json.loads(registry(*paths)), {"name": "nowhere"}])})
    result = squad("discover", "--json")
    assert (result.status, names(result)) == (0, ["good"])
    causes = ["5.path", "neither a folder", "not valid JSON", "accepts.0", "larger than 1 MB"]
    assert all(c in said for c, said in zip(causes, result.json["problems"], strict=True))


def test_a_source_that_cannot_be_read_is_not_taken_for_an_empty_one(squads, fake_github):
    app, _ = squads("app", "platform")
    fake_github.when("", times=None).limit(retry_after=3600)
    result = app("discover", "--json")
    assert (result.status, names(result)) == (4, [])
    assert "limit" in result.json["problems"][0]
    assert app("delegate", "platform", "Add metrics").status == 4


def test_local_squads_are_listed_even_without_a_token_for_the_others(squad, fake_github):
    listed = json.dumps({"children": [{"name": "child", "repo": "acme/child"}]})
    write(squad.cwd, {REGISTRY: registry("acme/remote", local(squad, "near")), FLEET: listed})
    env = fake_github.environment(fake_github.create_repo("acme/app")) | {"GITHUB_TOKEN": ""}
    result = squad("discover", "--json", env=env)
    assert (result.status, names(result)) == (4, ["near", "child"])


def test_an_organisation_can_be_configured_and_a_mistyped_one_is_named(squads):
    app, _ = squads("app", "platform")
    app.write({REGISTRY: None})
    app.configure(orgs=["ACME"])
    assert names(app("discover", "--json")) == ["app", "platform"]
    result = app("discover", "--org", "acmee")
    assert result.status == 4
    assert "no organisation or user called acmee" in result.stderr


def test_a_clone_whose_manifest_points_elsewhere_is_shown(squad):
    fork = local(squad, "fork", manifest("platform"))
    write(fork, {".git/config": '[remote "origin"]\n\turl = git@github.com:other/fork.git\n'})
    write(squad.cwd, {REGISTRY: registry(fork)})
    assert "is in other/fork, but its contact.repo is acme/platform" in squad("discover").stderr


CLEAN = manifest("web", capabilities=["react"], accepts=["issues", "prs"])


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace('"acme/web"', '"https://github.com/acme/web.git"'),
        CLEAN.replace('"issues"', '"Issues "').replace('"name"', '"Name"'),
        CLEAN.replace('"react"', '" react", ""'),
        '{"name": "web", "repo": "github.com/acme/web", "capabilities": ["react"],'
        ' "accepts": ["issues", "pull-requests"], "contact": {"team": "web"}, "skills": null}',
    ],
)
def test_a_manifest_as_people_save_it_reads_like_the_clean_one(squad, text):
    write(squad.cwd, {REGISTRY: registry(local(squad, "web", CLEAN))})
    clean = squad("discover", "--json").json
    local(squad, "web", text)
    assert squad("discover", "--json").json == clean
    assert clean["squads"][0]["accepts"] == ["issues", "prs"]


def test_local_discovery_loads_nothing_slow(squad):
    write(squad.cwd, {REGISTRY: registry(local(squad, "web")), ".squad/config.toml": "# None\n"})
    command = [sys.executable, "-X", "importtime", "-m", "squad_fleet", "discover"]
    done = subprocess.run(command, cwd=squad.cwd, env=squad.env, capture_output=True, text=True)
    loaded = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "web → acme/web" in done.stdout
    slow = {"anthropic", "githubkit", "httpx", "jinja2", "rich", "yaml", "squad_fleet.core.models"}
    assert not loaded & slow


@pytest.mark.parametrize("typed", ["a\tb", "acme?page=2", ""])
def test_what_cannot_be_an_organisation_is_not_asked_for(fake_github, squads, typed):
    result = squads.add("web")("discover", "--org", typed)
    assert (result.status, fake_github.log, "cannot be the name" in result.stderr) == (4, [], True)
