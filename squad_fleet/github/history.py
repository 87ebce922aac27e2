"""Who put a label on an issue, and whether the text is still what they saw."""

from dataclasses import dataclass
from datetime import datetime
from typing import Any

from squad_fleet.github import issues
from squad_fleet.github.client import GitHub
from squad_fleet.github.errors import NotFound, Unsupported
from squad_fleet.github.models import GHOST, Issue

_LAST_EDIT = """
query($owner: String!, $name: String!, $number: Int!) {
  repository(owner: $owner, name: $name) { issue(number: $number) { lastEditedAt } }
}"""


@dataclass(frozen=True)
class LabelEvent:
    id: int
    """New each time that the label is applied."""
    actor: str
    at: datetime
    retitled_since: bool


def last_label_event(github: GitHub, issue: Issue, label: str) -> LabelEvent | None:
    """The last time that `label` was applied, even if it has been taken off since."""
    latest: dict[str, Any] | None = None
    retitled = False
    for event in github.pages(f"{issues.path(issue.ref)}/events"):
        if event["event"] == "labeled" and event["label"]["name"].casefold() == label.casefold():
            latest, retitled = event, False
        retitled |= event["event"] == "renamed"
    if latest is None:
        return None
    actor = (latest.get("actor") or {}).get("login", GHOST)
    return LabelEvent(latest["id"], actor, datetime.fromisoformat(latest["created_at"]), retitled)


def edited_since(github: GitHub, issue: Issue, labelled: LabelEvent) -> bool:
    """Whether title or body changed. Read `issue` first, so that no edit can slip in between."""
    if labelled.retitled_since:
        return True
    owner, name = issue.ref.repo.split("/")
    try:
        data = github.query(issue.ref.repo, _LAST_EDIT, owner=owner, name=name, number=issue.number)
    except (NotFound, Unsupported):  # without GraphQL, any later activity may have been an edit
        return issue.updated_at > labelled.at
    edited = data["repository"]["issue"]["lastEditedAt"]
    # Times are whole seconds, so an edit in the same second may have come after the label.
    return edited is not None and datetime.fromisoformat(edited) >= labelled.at
