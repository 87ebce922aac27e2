"""The events that would start a workflow."""

from dataclasses import dataclass, field

from squad_fleet.demo.github import shapes
from squad_fleet.demo.github.state.checks import Run
from squad_fleet.demo.github.state.issues import Comment, Issue, Label
from squad_fleet.demo.github.state.pulls import Pull, Review, ReviewComment
from squad_fleet.demo.github.state.repository import Repo
from squad_fleet.demo.github.state.world import ACTIONS_BOT, Happening

_DISPATCHES = {"workflow_dispatch", "repository_dispatch"}


@dataclass(frozen=True)
class Delivery:
    name: str
    action: str | None
    repo: Repo
    payload: shapes.Json = field(repr=False)


def delivery(happening: Happening) -> Delivery | None:
    """What GITHUB_TOKEN does starts no workflow, unless it asks for one."""
    name, action, repo = happening.name, happening.action, happening.repo
    if happening.by == ACTIONS_BOT and name not in _DISPATCHES:
        return None
    payload = {"action": action} if action else {}
    subjects = {key: _shape(name, key, value) for key, value in happening.subjects.items()}
    repository, sender = shapes.repository(repo), shapes.user(repo.world, happening.by)
    if name == "push":  # this event alone gives these times as numbers
        repository["created_at"] = int(repo.created_at.timestamp())
        repository["pushed_at"] = int(repo.pushed_at.timestamp())
    context = {"repository": repository, "sender": sender}
    return Delivery(name, action, repo, payload | subjects | context)


def _shape(event: str, key: str, subject: object) -> object:
    match subject:
        case Pull() if key == "pull_request":
            return shapes.full_pull(subject) if event == "pull_request" else shapes.pull(subject)
        case Issue():
            return shapes.issue(subject)
        case Comment():
            return shapes.comment(subject)
        case Label():
            return shapes.label(subject)
        case Review():
            differences = {"state": subject.state.lower(), "body": subject.body or None}
            return shapes.review(subject) | differences
        case ReviewComment():
            return shapes.review_comment(subject)
        case Run():
            return shapes.workflow_run(subject)
    return subject
