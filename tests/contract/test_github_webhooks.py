"""The simulator's webhook payloads against real ones, from @octokit/webhooks-examples."""

import json

import pytest

from tests.contract.scene import busy_repository
from tests.support.tools import package

pytestmark = pytest.mark.contract


@pytest.fixture(scope="module")
def examples():
    events = json.loads(
        (package("@octokit/webhooks-examples") / "api.github.com/index.json").read_text()
    )
    return {event["name"]: event["examples"] for event in events}


@pytest.fixture
def deliveries(hub):
    hub.observers.clear()
    busy_repository(hub)
    return hub.deliveries


def fields(value, place=""):
    """Each place in a payload, with the type of what is there."""
    yield place, type(value)
    if isinstance(value, dict):
        for name, item in value.items():
            yield from fields(item, f"{place}.{name}")
    elif isinstance(value, list):
        for item in value:
            yield from fields(item, f"{place}[]")


def disagreements(payload, examples):
    """Places that no example has, or that hold another type. Null is of every type."""
    real = {}
    for place, kind in fields(examples):
        real.setdefault(place.removeprefix("[]"), set()).add(kind)
    return {
        place
        for place, kind in fields(payload)
        if place not in real or not (kind in real[place] or type(None) in {kind, *real[place]})
    }


def test_the_payloads_agree_with_real_ones(deliveries, examples):
    assert {each.name for each in deliveries} == {
        "issue_comment",
        "issues",
        "pull_request",
        "pull_request_review",
        "pull_request_review_comment",
        "push",
        "repository_dispatch",
        "workflow_dispatch",
        "workflow_run",
    }
    found = {
        each.name + place
        for each in deliveries
        for place in disagreements(each.payload, examples[each.name])
    }
    assert sorted(found) == []


def test_a_payload_that_differs_is_caught(deliveries, examples):
    payload = deliveries[0].payload
    payload["issue"] |= {"number": "1", "author": "maintainer"}
    assert disagreements(payload, examples["issues"]) == {".issue.number", ".issue.author"}
