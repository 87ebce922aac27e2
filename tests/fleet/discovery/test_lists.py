import json

import pytest

from tests.support.repos import commit, make_repo, write
from tests.support.squads import MANIFEST, REGISTRY, UPSTREAM, manifest, registry


@pytest.fixture
def web(tmp_path):
    write(tmp_path / "web", {MANIFEST: manifest("web")})
    return tmp_path / "web"


def saved(squad, path):
    return json.loads((squad.cwd / path).read_bytes())


def test_the_registry_is_a_list_of_names_and_absolute_paths(squad, web):
    for _ in range(2):
        assert squad("registry", "add", "front", "../web").stdout == "web → acme/web (general)\n"
    assert saved(squad, REGISTRY) == [{"name": "front", "path": str(web)}]
    assert squad("registry", "list").stdout == f"front → {web}\n"
    assert "Did you mean front?" in squad("registry", "remove", "frnt").stderr
    assert squad("registry", "remove", "FRONT").status == 0
    assert saved(squad, REGISTRY) == []


def test_editing_keeps_other_entries_unknown_keys_and_line_endings(squad, web):
    before = '[\r\n\t{\r\n\t\t"path": "../gone",\r\n\t\t"note": "ü"\r\n\t},\r\n\t7\r\n]\r\n'
    write(squad.cwd, {REGISTRY: before})
    squad("registry", "add", "web", web)
    assert len(saved(squad, REGISTRY)) == 3
    squad("registry", "remove", "web")
    assert (squad.cwd / REGISTRY).read_bytes() == before.encode()


@pytest.mark.parametrize("text", ['{"squads": []}', "[{", registry("/elsewhere")])
def test_a_registry_that_cannot_take_the_entry_is_left_alone(squad, web, text):
    write(squad.cwd, {REGISTRY: text})
    assert squad("registry", "add", "peer-0", web).status == 2
    assert (squad.cwd / REGISTRY).read_text() == text


def test_repositories_and_central_registries_are_checked_before_they_are_added(squads, fake_github):
    app, _ = squads("app", "platform")
    fake_github.create_repo("acme/hq", {REGISTRY: registry("acme/platform")})
    app.write({REGISTRY: None})
    assert "acme/hq has no .squad/manifest.json" in app("registry", "add", "all", "acme/hq").stderr
    assert "platform →" in app("registry", "add", "all", "acme/hq", "--central").stdout
    app("registry", "add", "direct", "git@github.com:acme/platform.git")
    paths = [entry["path"] for entry in app("registry", "list", "--json").json["entries"]]
    assert paths == [f"acme/hq/{REGISTRY}", "acme/platform"]
    assert app("discover").stdout == "platform → acme/platform (general)\n"


def test_upstreams_keep_the_shape_that_their_own_tool_reads(squad, web):
    write(squad.cwd, {UPSTREAM: '{"origin": "kept", "upstreams": []}'})
    squad("upstream", "add", "../web")
    squad("upstream", "add", "acme/platform", "--name", "base", "--ref", "v2")
    times = {"added_at": "2026-06-01T09:00:00.000Z", "last_synced": None}
    url = "https://github.com/acme/platform.git"
    assert saved(squad, UPSTREAM) == {
        "origin": "kept",
        "upstreams": [
            {"name": "web", "type": "local", "source": str(web), **times},
            {"name": "base", "type": "git", "source": url, "ref": "v2", **times},
        ],
    }
    assert f"base → {url} (git, v2)" in squad("upstream", "list").stdout


def test_a_git_upstream_elsewhere_is_fetched_refreshed_and_removed(squad, tmp_path):
    origin = make_repo(tmp_path / "base", {MANIFEST: manifest("base")}, branch="trunk")
    squad("upstream", "add", origin.as_uri())
    assert "(general)" in squad("discover").stdout
    commit(origin, {MANIFEST: manifest("base", capabilities=["helm"])})
    assert squad("upstream", "sync").stdout == "base: synced\n"
    origin.rename(tmp_path / "moved")
    assert squad("upstream", "sync").status == 4
    assert "(helm)" in squad("discover").stdout
    squad("upstream", "remove", "base")
    assert not (squad.cwd / ".squad/_upstream_repos/base").exists()


def test_an_upstream_on_github_is_read_at_its_ref(squads, fake_github):
    app, base = squads("app", "base")
    base.repo.commit({MANIFEST: manifest("base", capabilities=["next"])}, "Next", branch="v2")
    app.write({REGISTRY: None})
    app("upstream", "add", "acme/base", "--ref", "v2")
    assert app("upstream", "sync", "BASE").stdout == "base: synced\n"
    assert app("discover").stdout == "base → acme/base (next)\n"


def test_an_upstreams_name_cannot_lead_out_of_the_folder_of_clones(squad, web):
    entry = {"name": "../../../web", "type": "git", "source": "file:///nowhere"}
    write(squad.cwd, {UPSTREAM: json.dumps({"upstreams": [entry]})})
    assert "cannot be a name" in squad("upstream", "sync").stdout
    assert squad("upstream", "remove", "../../../web").status == 0
    assert (web / MANIFEST).exists()


def test_a_password_is_not_saved_with_a_source(squad):
    assert squad("upstream", "add", "https://bot:hunter22x@127.0.0.1/a/b.git").status == 3
    assert not (squad.cwd / UPSTREAM).exists()
