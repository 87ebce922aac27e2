"""Reads, opens, edits and closes issues."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from typing import Any, Literal

from squad_fleet.core.escape import inert, one_line
from squad_fleet.core.repos import IssueRef
from squad_fleet.core.text import shorten
from squad_fleet.github import ensure, people
from squad_fleet.github import labels as labelling
from squad_fleet.github.client import GitHub
from squad_fleet.github.errors import Forbidden, NotFound, Unsupported
from squad_fleet.github.markers import Marker
from squad_fleet.github.models import GHOST, Issue

MAX_TITLE = 256
StateFilter = Literal["open", "closed", "all"]


def path(issue: IssueRef) -> str:
    return f"/repos/{issue.repo}/issues/{issue.number}"


def safe_title(text: str) -> str:
    return shorten(inert(one_line(text)), MAX_TITLE)


def get(github: GitHub, issue: IssueRef) -> Issue:
    """Follows a transfer or a renaming. Raises Gone if it was deleted, else NotFound."""
    return Issue.model_validate(github.get(path(issue)))


def list_issues(
    github: GitHub, repo: str, state: StateFilter = "open", **filters: str
) -> Iterator[Issue]:
    """Newest first, without pull requests. `filters` are GitHub's: `labels`, `creator`, ..."""
    seen = set()  # an issue opened meanwhile pushes another onto the next page
    for item in github.pages(f"/repos/{repo}/issues", state=state, **filters):
        if not item.get("pull_request") and (issue := Issue.model_validate(item)).id not in seen:
            seen.add(issue.id)
            yield issue


def find(
    github: GitHub,
    repo: str,
    marker: Marker,
    labels: Sequence[str] = (),
    state: StateFilter = "open",
) -> list[Issue]:
    """Our issues with this marker, oldest first. Naming their labels spares reading the rest."""

    def among(**filters: str) -> list[Issue]:
        found = ensure.our_posts(github, repo, list_issues(github, repo, state, **filters), marker)
        return sorted(found, key=lambda issue: issue.id)

    if not labels:
        return among()
    if found := among(labels=labels[0]):
        return found
    # GitHub may have dropped the labels, so ours are also sought by author.
    login = people.our_login(github, repo)
    return among() if login.startswith(people.UNKNOWN_LOGIN) else among(creator=login)


def ensure_issue(
    github: GitHub,
    repo: str,
    marker: Marker,
    title: str,
    text: str,
    labels: Sequence[str] = (),
    state: StateFilter = "open",
) -> tuple[Issue, bool]:
    """The issue with this marker, and whether it is new. An existing one keeps its text.

    With `state="all"` a closed one counts too, so the issue is opened only once, ever.
    """

    def create() -> Issue:
        body = {"title": safe_title(title), "body": marker.above(text), "labels": list(labels)}
        github.host.secrets.refuse(f"{title}\n{marker}\n{text}", f"The issue for {repo}")
        if labels:
            with suppress(Forbidden, NotFound):  # reported below, once the issue exists
                labelling.define(github, repo, labels)
        return Issue.model_validate(github.write("POST", f"/repos/{repo}/issues", body))

    def discard(twin: Issue, oldest: Issue) -> None:
        if twin.is_open and oldest.is_open:
            closed = {"state": "closed", "state_reason": "not_planned"}
            github.write(
                "PATCH", path(twin.ref), closed | {"body": f"Duplicate of #{oldest.number}"}
            )

    issue, created = ensure.exactly_one(
        github, lambda: find(github, repo, marker, labels, state), create, discard
    )
    if issue.is_open:
        labelling.add(github, issue, labels)
    return issue, created


def rewrite(github: GitHub, issue: Issue, marker: Marker, text: str) -> Issue:
    """Writes nothing if the body already says this."""
    body = marker.above(text)
    if issue.body.rstrip() == body:
        return issue
    return Issue.model_validate(github.write("PATCH", path(issue.ref), {"body": body}))


def close(
    github: GitHub, issue: Issue, reason: Literal["completed", "not_planned"] = "completed"
) -> None:
    if issue.is_open:
        github.write("PATCH", path(issue.ref), {"state": "closed", "state_reason": reason})


def reopen(github: GitHub, issue: Issue) -> None:
    github.write("PATCH", path(issue.ref), {"state": "open"})


# SEAM: Who put a label on an issue, and whether the text is still what they saw.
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
    for event in github.pages(f"{path(issue.ref)}/events"):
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
