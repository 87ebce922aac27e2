"""Follow-up rounds, started by real payloads from @octokit/webhooks-examples.

Only the fields that name our repository, people, branch and trigger, or the verdict, are changed.
"""

import json

import pytest

from squad_fleet.testing.github.payloads import WebhookDelivery
from tests.support.follow_up import commit_subjects, only_answers, our_comments, replies
from tests.support.shop import SHORT_PATH
from tests.support.tools import package

pytestmark = pytest.mark.contract


def overlaid(example, changes):
    """Return the example with some values changed. Each must exist in it."""
    if not isinstance(changes, dict):
        return changes
    return example | {key: overlaid(example[key], value) for key, value in changes.items()}


@pytest.fixture
def deliver(fake_github, runner, shop):
    """A function that puts one real event in place of all pending ones, and gives the outcomes."""
    index = package("@octokit/webhooks-examples") / "api.github.com/index.json"
    examples = {event["name"]: event["examples"] for event in json.loads(index.read_text())}

    def deliver(name, action, **changes):
        example = next(each for each in examples[name] if each["action"] == action)
        payload = overlaid(example, changes | {"repository": {"full_name": shop.name}})
        fake_github.take_deliveries()
        return [
            job.outcome
            for job in [runner.run(WebhookDelivery(name, action, shop, payload)), *runner.drain()]
        ]

    return deliver


def test_real_payloads_drive_review_ci_and_command_rounds(
    runner, shop, issue, roles, model, deliver
):
    runner.install(shop)
    roles.small()
    runner.drain()
    (pull,) = shop.pulls
    here, maintainer = {"full_name": shop.name}, {"login": "maintainer"}
    our_pull = {"number": pull.number, "head": {"ref": pull.head, "repo": here}}

    pull.review("CHANGES_REQUESTED", comments=[("shop.py", 2, "Count first.")])
    roles.developer(roles.fix("count * price"), replies=replies("Swapped."))
    review = {"state": "changes_requested", "user": maintainer}
    from_a_fork = {"head": {"ref": pull.head}}
    event = ("pull_request_review", "submitted")
    assert deliver(*event, review=review, pull_request=from_a_fork) == ["skipped"]
    assert deliver(*event, review=review, pull_request=our_pull) == ["dispatched", "done"]

    shop.run_workflow(pull.head, "failure", log="##[error]TypeError: not a number")
    roles.developer(roles.fix("count * int(price)"), replies=replies("Converted."))
    run = {"conclusion": "failure", "head_branch": pull.head, "head_repository": here}
    assert deliver("workflow_run", "completed", workflow_run=run) == ["skipped"]  # started by hand
    run["event"] = "pull_request"
    assert deliver("workflow_run", "completed", workflow_run=run) == ["dispatched", "done"]

    pull.threads[0].reply("/squad why?")
    only_answers(roles, "You asked.")
    event, by_a_stranger = ("pull_request_review_comment", "created"), {"body": "/squad why?"}
    assert deliver(*event, comment=by_a_stranger, pull_request=our_pull) == ["skipped"]
    assert deliver("issue_comment", "created", comment=by_a_stranger) == ["skipped"]
    by_a_writer = by_a_stranger | {"user": maintainer}
    assert deliver(*event, comment=by_a_writer, pull_request=our_pull) == ["dispatched", "done"]

    assert model.finished == [*SHORT_PATH, *SHORT_PATH[1:] * 2, "Developer"]
    assert len(commit_subjects(shop, pull)) == 3 and pull.head_sha[:12] in pull.body
    (first, second), (on_ci,) = our_comments(pull.threads[0]), our_comments(pull)
    assert "Swapped." in first and "You asked." in second and "Converted." in on_ci
