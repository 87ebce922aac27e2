"""The events that would start a workflow."""

from dataclasses import dataclass, field

from squad_fleet.testing.github import payloads
from squad_fleet.testing.github.state.checks import FakeWorkflowRun
from squad_fleet.testing.github.state.issues import FakeComment, Issue, Label
from squad_fleet.testing.github.state.nodes import ACTIONS_BOT, FakeWebhook
from squad_fleet.testing.github.state.pulls import Pull, Review, ReviewComment
from squad_fleet.testing.github.state.repository import Repo

_DISPATCHES = {"workflow_dispatch", "repository_dispatch"}


@dataclass(frozen=True)
class WebhookDelivery:
    name: str
    action: str | None
    repo: Repo
    payload: payloads.Json = field(repr=False)


def delivery(happening: FakeWebhook) -> WebhookDelivery | None:
    """What GITHUB_TOKEN does starts no workflow, unless it asks for one."""
    name, action, repo = happening.name, happening.action, happening.repo
    if happening.by == ACTIONS_BOT and name not in _DISPATCHES:
        return None
    payload = {"action": action} if action else {}
    subjects = {key: _shape(name, key, value) for key, value in happening.subjects.items()}
    repository, sender = payloads.repository(repo), payloads.user(repo.world, happening.by)
    if name == "push":  # this event alone gives these times as numbers
        repository["created_at"] = int(repo.created_at.timestamp())
        repository["pushed_at"] = int(repo.pushed_at.timestamp())
    context = {"repository": repository, "sender": sender}
    return WebhookDelivery(name, action, repo, payload | subjects | context)


def _shape(event: str, key: str, subject: object) -> object:
    match subject:
        case Pull() if key == "pull_request":
            return (
                payloads.full_pull(subject) if event == "pull_request" else payloads.pull(subject)
            )
        case Issue():
            return payloads.issue(subject)
        case FakeComment():
            return payloads.comment(subject)
        case Label():
            return payloads.label(subject)
        case Review():
            differences = {"state": subject.state.lower(), "body": subject.body or None}
            return payloads.review(subject) | differences
        case ReviewComment():
            return payloads.review_comment(subject)
        case FakeWorkflowRun():
            return payloads.workflow_run(subject)
    return subject
