"""The fake GitHub's webhook payloads against real ones, from @octokit/webhooks-examples."""

import json

import pytest

from tests.contract import openapi
from tests.contract.busy_repository import busy_repository
from tests.support.tools import package

pytestmark = pytest.mark.contract


@pytest.fixture(scope="module")
def examples():
    events = json.loads(
        (package("@octokit/webhooks-examples") / "api.github.com/index.json").read_text()
    )
    return {event["name"]: event["examples"] for event in events}


@pytest.fixture
def deliveries(fake_github):
    fake_github.observers.clear()
    busy_repository(fake_github)
    return fake_github.deliveries


def fields(value, place=""):
    """Each place in a payload, with the type of what is there."""
    yield place, type(value)
    if isinstance(value, dict):
        for name, item in value.items():
            yield from fields(item, f"{place}.{name}")
    elif isinstance(value, list):
        for item in value:
            yield from fields(item, f"{place}[]")


def disagreements(event, examples):
    """Places of another type than in the examples, or that neither they nor the description have.

    The examples are too few and too old to hold every field. Null is of every type.
    """
    real = {}
    for place, kind in fields(examples[event.name]):
        real.setdefault(place.removeprefix("[]"), set()).add(kind)
    mistyped = {
        place
        for place, kind in fields(event.payload)
        if place in real
        and kind is not type(None)
        and real[place] - {type(None)}
        and kind not in real[place]
    }
    known = {place.replace("[]", "") for place in real}
    return mistyped | set(openapi.unknown_fields(event.payload, described(event))) - known


def described(event):
    action = "sample.collected" if event.name == "repository_dispatch" else event.action
    name = "-".join(filter(None, [event.name, action])).replace("_", "-")
    body = openapi.description()["x-webhooks"][name]["post"]["requestBody"]
    return body["content"]["application/json"]["schema"]


def test_the_payloads_agree_with_real_ones(deliveries, examples):
    assert {each.name for each in deliveries} == {
        "check_run",
        "issue_comment",
        "issues",
        "pull_request",
        "pull_request_review",
        "pull_request_review_comment",
        "push",
        "repository_dispatch",
        "status",
        "workflow_dispatch",
        "workflow_run",
    }
    found = {each.name + place for each in deliveries for place in disagreements(each, examples)}
    assert sorted(found) == []


def test_a_payload_that_differs_is_caught(deliveries, examples):
    deliveries[0].payload["issue"] |= {"number": "1", "author": "maintainer"}
    assert disagreements(deliveries[0], examples) == {".issue.number", ".issue.author"}
