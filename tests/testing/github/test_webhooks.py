import json
from pathlib import Path

import pytest

WORKFLOW = "on:\n  workflow_dispatch:\n    inputs:\n      issue: {required: true}\n"


def test_a_label_from_a_workflow_token_starts_no_workflow(fake_github, repo, bot, person):
    repo.open_issue("Bug")
    fake_github.take_deliveries()
    bot.post("issues/1/labels", json={"labels": ["silent"]})
    person.post("issues/1/labels", json={"labels": ["heard"]})
    assert [event.payload["label"]["name"] for event in fake_github.deliveries] == ["heard"]


def test_a_payload_shows_the_issue_as_it_was_then(fake_github, repo, tmp_path):
    repo.open_issue("Bug", labels=["squad-ready"]).edit("Changed")
    environment = fake_github.event_environment(fake_github.deliveries[1], tmp_path)
    payload = json.loads(Path(environment["GITHUB_EVENT_PATH"]).read_text())
    assert (environment["GITHUB_EVENT_NAME"], payload["action"]) == ("issues", "labeled")
    assert payload["issue"]["title"] == "Bug"


@pytest.mark.parametrize(
    ("file", "inputs", "status", "delivered"),
    [
        ("squad.yml", {"issue": 7}, 204, [{"issue": "7"}]),
        ("squad.yml", {}, 422, []),
        ("squad.yml", {"issue": "7", "other": "x"}, 422, []),
        ("ci.yml", {}, 422, []),
        ("missing.yml", {}, 404, []),
    ],
)
def test_a_dispatch_must_fit_the_workflow_file(
    fake_github, repo, bot, file, inputs, status, delivered
):
    repo.commit({".github/workflows/squad.yml": WORKFLOW, ".github/workflows/ci.yml": "on: push"})
    fake_github.take_deliveries()
    answer = bot.post(
        f"actions/workflows/{file}/dispatches", json={"ref": "main", "inputs": inputs}
    )
    assert (answer.status_code, [event.payload["inputs"] for event in fake_github.deliveries]) == (
        status,
        delivered,
    )
