"""The events that would start a workflow."""

from dataclasses import dataclass, field

from squad_fleet.testing.github import payloads
from squad_fleet.testing.github.state.issues import FakeComment, FakeIssue, FakeLabel
from squad_fleet.testing.github.state.nodes import ACTIONS_BOT
from squad_fleet.testing.github.state.pulls import FakePull, FakeReview, FakeReviewComment
from squad_fleet.testing.github.state.repository import FakeRepo, FakeWebhook, FakeWorkflowRun

_DISPATCHES = {"workflow_dispatch", "repository_dispatch"}


@dataclass(frozen=True)
class WebhookDelivery:
    """An event with its JSON payload, as a workflow's job receives it."""

    name: str
    action: str | None
    repo: FakeRepo
    payload: payloads.Json = field(repr=False)


def delivery(webhook: FakeWebhook) -> WebhookDelivery | None:
    """Build an event's payload as things stand now, or None if it starts no workflow.

    What `GITHUB_TOKEN` does starts none, unless it is a dispatch.
    """
    name, action, repo = webhook.name, webhook.action, webhook.repo
    if webhook.by == ACTIONS_BOT and name not in _DISPATCHES:
        return None
    payload = {"action": action} if action else {}
    subjects = {key: _payload(name, key, value) for key, value in webhook.subjects.items()}
    repository, sender = payloads.repository(repo), payloads.user(repo.registry, webhook.by)
    if name == "push":  # this event alone gives these times as numbers
        repository["created_at"] = int(repo.created_at.timestamp())
        repository["pushed_at"] = int(repo.pushed_at.timestamp())
    context = {"repository": repository, "sender": sender}
    return WebhookDelivery(name, action, repo, payload | subjects | context)


def _payload(event: str, key: str, subject: object) -> object:
    match subject:
        case FakePull() if key == "pull_request":
            return (
                payloads.full_pull(subject) if event == "pull_request" else payloads.pull(subject)
            )
        case FakeIssue():
            return payloads.issue(subject)
        case FakeComment():
            return payloads.comment(subject)
        case FakeLabel():
            return payloads.label(subject)
        case FakeReview():
            differences = {"state": subject.state.lower(), "body": subject.body or None}
            return payloads.review(subject) | differences
        case FakeReviewComment():
            return payloads.review_comment(subject)
        case FakeWorkflowRun():
            return payloads.workflow_run(subject)
    return subject
