"""Reads, opens, edits and closes issues, and finds out who labelled one."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import partial
from typing import Any, Literal

from squad_fleet.core.escape import inert, one_line
from squad_fleet.core.log import suppressed
from squad_fleet.core.repos import IssueRef
from squad_fleet.core.text import shorten
from squad_fleet.github import ensure, people
from squad_fleet.github.client import GitHub, issue_args, repo_args
from squad_fleet.github.errors import Forbidden, NotFound, Unsupported
from squad_fleet.github.labels import add as add_labels
from squad_fleet.github.labels import define as define_labels
from squad_fleet.github.markers import Marker
from squad_fleet.github.models import GHOST, Issue

MAX_TITLE = 256
StateFilter = Literal["open", "closed", "all"]

_LAST_EDIT = """
query($owner: String!, $name: String!, $number: Int!) {
  repository(owner: $owner, name: $name) { issue(number: $number) { lastEditedAt } }
}"""


def get(github: GitHub, issue: IssueRef) -> Issue:
    """Fetch an issue, following a transfer or a renaming. Raises Gone if it was deleted."""
    return Issue.model_validate(github.rest.issues.get(*issue_args(issue)).json())


def list_issues(
    github: GitHub, repo: str, state: StateFilter = "open", **filters: Any
) -> Iterator[Issue]:
    """Yield issues, newest first and without pull requests. `filters` are GitHub's own."""
    endpoint = github.rest.issues.list_for_repo
    seen = set()  # an issue opened meanwhile pushes another onto the next page
    for item in github.paginate(endpoint, *repo_args(repo), state=state, **filters):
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
    """Find our issues with this marker, oldest first. Their `labels` spare reading the rest."""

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
    """Open the issue with this marker unless it exists, and return it and whether it is new.

    An existing one keeps its text. With `state="all"` a closed one counts too, so the issue is
    opened only once, ever.
    """

    def create() -> Issue:
        body = marker.above(text)
        github.host.secrets.refuse(f"{title}\n{marker}\n{text}", f"The issue for {repo}")
        if labels:
            with suppressed(Forbidden, NotFound, because="it is reported once the issue exists"):
                define_labels(github, repo, labels)
        response = github.rest.issues.create(
            *repo_args(repo), title=safe_title(title), body=body, labels=list(labels)
        )
        return Issue.model_validate(response.json())

    def discard(duplicate: Issue, oldest: Issue) -> None:
        if duplicate.is_open and oldest.is_open:
            note = f"Duplicate of #{oldest.number}"
            github.rest.issues.update(
                *issue_args(duplicate.ref), state="closed", state_reason="not_planned", body=note
            )

    existing = partial(find, github, repo, marker, labels, state)
    issue, created = ensure.exactly_one(github, existing, create, discard)
    if issue.is_open:
        add_labels(github, issue, labels)
    return issue, created


def rewrite(github: GitHub, issue: Issue, marker: Marker, text: str) -> Issue:
    """Replace the body of an issue of ours, unless it already says this."""
    body = marker.above(text)
    if issue.body.rstrip() == body:
        return issue
    return Issue.model_validate(github.rest.issues.update(*issue_args(issue.ref), body=body).json())


def close(
    github: GitHub, issue: Issue, reason: Literal["completed", "not_planned"] = "completed"
) -> None:
    """Close an issue, unless it is closed already."""
    if issue.is_open:
        github.rest.issues.update(*issue_args(issue.ref), state="closed", state_reason=reason)


def reopen(github: GitHub, issue: Issue) -> None:
    """Set an issue's state to open, whatever it was."""
    github.rest.issues.update(*issue_args(issue.ref), state="open")


def safe_title(text: str) -> str:
    """Make untrusted text a title: one inert line within GitHub's limit."""
    return shorten(inert(one_line(text)), MAX_TITLE)


@dataclass(frozen=True)
class LabelEvent:
    """The event of a label being put on an issue."""

    id: int
    """New each time that the label is applied."""
    actor: str
    at: datetime
    retitled_since: bool


def last_label_event(github: GitHub, issue: Issue, label: str) -> LabelEvent | None:
    """Find the last time that `label` was applied, even if it has been taken off since."""
    latest: dict[str, Any] | None = None
    retitled = False
    for event in github.paginate(github.rest.issues.list_events, *issue_args(issue.ref)):
        if event["event"] == "labeled" and event["label"]["name"].casefold() == label.casefold():
            latest, retitled = event, False
        retitled |= event["event"] == "renamed"
    if latest is None:
        return None
    actor = (latest.get("actor") or {}).get("login", GHOST)
    return LabelEvent(latest["id"], actor, datetime.fromisoformat(latest["created_at"]), retitled)


def edited_since(github: GitHub, issue: Issue, labelled: LabelEvent) -> bool:
    """Check whether the title or the body changed after the label was applied.

    Read `issue` first, so that no edit can slip in between.
    """
    if labelled.retitled_since:
        return True
    owner, name, number = issue_args(issue.ref)
    with suppressed(NotFound, Unsupported, because="the server has no GraphQL"):
        data = github.query(issue.ref.repo, _LAST_EDIT, owner=owner, name=name, number=number)
        edited = data["repository"]["issue"]["lastEditedAt"]
        # Times are whole seconds, so an edit in the same second may have come after the label.
        return edited is not None and datetime.fromisoformat(edited) >= labelled.at
    return issue.updated_at > labelled.at  # any later activity may have been an edit
