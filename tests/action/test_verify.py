"""The Action's input `verify`, on a fork's pull request with a token that can only read."""

from pathlib import Path

import pytest

from tests.support.repos import git
from tests.support.shop import NEW_TEST, SHOP, TESTS

FIX = {"shop.py": SHOP["shop.py"].replace("sum(price", "sum(price * count")}
PROOF = {"test_shop.py": TESTS + NEW_TEST}


@pytest.fixture
def job(squad, fake_github, tmp_path):
    """A function that opens a pull request, and checks it out one commit deep."""

    def start(files, merged=True, base=None):
        shop = fake_github.create_repo("acme/shop", SHOP | (base or {}), private=True)
        fork = shop.fork("stranger")
        fork.commit(files, branch="fix", by="stranger")
        shop.commit({"README.md": "# Later\n"})
        pull = shop.open_pull("fix", source=fork, by="stranger")
        env = fake_github.event_environment(fake_github.take_deliveries()[-1], tmp_path)
        env["GITHUB_TOKEN"] = fake_github.workflow_token(shop, {"contents": "read"})
        full = shop.clone(tmp_path / "full")
        git(full, "fetch", "--quiet", fork.git.path, "fix")
        step = ("merge", "--no-ff") if merged else ("checkout",)
        git(full, *step, "--quiet", pull.head_sha)
        shop.commit({"README.md": "# Later still\n"})
        git(squad.cwd, "clone", "--quiet", "--depth=1", full.as_uri(), ".")
        squad.env |= env
        return Path(env["GITHUB_STEP_SUMMARY"]), Path(env["GITHUB_OUTPUT"])

    return start


def test_the_evidence_goes_into_the_summary(squad, fake_github, job):
    summary, outputs = job(FIX | PROOF | {".squad/config.toml": "not TOML"})
    ran = squad("event", "--verify")
    assert ran.status == 0, ran.stderr
    assert "outcome=done" in outputs.read_text() and fake_github.writes == []
    assert "**Fails without the change:** `" in summary.read_text()
    assert "| test | `python3 -S -m unittest -v` | .squad/config.toml |" in summary.read_text()


def test_a_finding_fails_the_job_whatever_the_pull_requests_config_says(squad, job):
    summary, outputs = job(PROOF | {".squad/config.toml": 'test = "true"'}, merged=False)
    assert squad("event", "--verify").status == 4
    assert "outcome=needs_work" in outputs.read_text()
    assert "> - Failed: 1 test fails with the change" in summary.read_text()


def test_the_job_installs_the_servers_of_the_base_and_refuses_other_events(squad, job, monkeypatch):
    job({".squad/config.toml": ""}, base={".squad/config.toml": 'test = "t"\nservices = ["redis"]'})
    monkeypatch.setattr("squad_fleet.sandbox.services.find_server", lambda *_: None)
    assert squad("event", "--needs", "--verify").stdout == "sandbox apt:redis-server\n"
    refused = squad("event", "--verify", env={"GITHUB_EVENT_NAME": "pull_request_target"})
    assert refused.status == 2 and "not pull_request_target" in refused.stderr
