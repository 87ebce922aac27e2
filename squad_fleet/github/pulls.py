"""Finds, opens, updates and describes pull requests."""

from collections.abc import Iterator
from itertools import islice
from typing import Any
from urllib.parse import quote, urlencode

from squad_fleet.core.repos import IssueRef
from squad_fleet.core.text import head_and_tail, shorten
from squad_fleet.github import ensure
from squad_fleet.github.client import GitHub
from squad_fleet.github.errors import OutcomeUnknown, Rejected
from squad_fleet.github.issues import StateFilter, safe_title
from squad_fleet.github.markers import MAX_BODY
from squad_fleet.github.models import PullRequest
from squad_fleet.github.rest import issue_args, repo_args
from squad_fleet.github.visible_text import visible_line, visible_text

_MAX_LINKED_BODY = 1500  # browsers and GitHub refuse very long addresses
_MAX_DESCRIBED_FILES = 30


def get(github: GitHub, pull: IssueRef) -> PullRequest:
    """Fetch a pull request, following a renaming of its repository."""
    return PullRequest.model_validate(github.rest.pulls.get(*issue_args(pull)).json())


def list_pulls(
    github: GitHub, repo: str, state: StateFilter = "open", **filters: Any
) -> Iterator[PullRequest]:
    """Yield pull requests, newest first. `filters` are GitHub's own."""
    items = github.paginate(github.rest.pulls.list, *repo_args(repo), state=state, **filters)
    return map(PullRequest.model_validate, items)


def for_branch(
    github: GitHub, repo: str, branch: str, state: StateFilter = "open"
) -> list[PullRequest]:
    """Find the pull requests from a branch, newest first. A fork's branch never counts."""
    found = list_pulls(github, repo, state, head=f"{repo.partition('/')[0]}:{branch}")
    return [pull for pull in found if pull.head == branch and not pull.from_fork]


def ensure_draft(
    github: GitHub, repo: str, head: str, base: str, title: str, body: str
) -> tuple[PullRequest, bool]:
    """Open a draft for `head` unless a pull request is open, and return it and whether it is new.

    An existing one keeps its text. Raises PullRequestsForbidden where Actions may not open one.
    """
    github.host.secrets.refuse(f"{title}\n{body}", "The pull request")
    title, body = safe_title(title), _fit_body(body)

    def create() -> PullRequest:
        try:
            response = github.rest.pulls.create(
                *repo_args(repo), title=title, body=body, head=head, base=base, draft=True
            )
        except Rejected as error:
            if "already exists" in str(error):
                raise OutcomeUnknown(str(error)) from error
            raise
        return PullRequest.model_validate(response.json())

    # GitHub allows one for each base, so any other was opened by a person, and stays.
    return ensure.exactly_one(
        github, lambda: for_branch(github, repo, head), create, lambda *_: None
    )


def rewrite(github: GitHub, pull: PullRequest, body: str) -> PullRequest:
    """Replace the description of a pull request, unless it already says this."""
    github.host.secrets.refuse(body, "The pull request")
    body = _fit_body(body)
    if pull.body.rstrip() == body:
        return pull
    response = github.rest.pulls.update(*issue_args(pull.ref), body=body)
    return PullRequest.model_validate(response.json())


def compare_url(github: GitHub, repo: str, head: str, base: str, title: str, body: str) -> str:
    """Return the page on which a person opens this pull request with one click."""
    shown = head_and_tail(body, _MAX_LINKED_BODY)
    form = urlencode({"quick_pull": 1, "title": safe_title(title), "body": shown})
    return f"{github.urls.repo_url(repo)}/compare/{quote(base)}...{quote(head)}?{form}"


def describe_changes(github: GitHub, ref: IssueRef, limit: int) -> str:
    """Return a pull request's title, description and diff, in about `limit` characters."""
    pull = github.rest.pulls.get(*issue_args(ref)).json()
    changed = github.paginate(github.rest.pulls.list_files, *issue_args(ref))
    files = list(islice(changed, _MAX_DESCRIBED_FILES))
    share = limit * 3 // 4 // max(len(files), 1)
    parts = [
        f"{ref}: {visible_line(pull['title'])}",
        head_and_tail(visible_text(pull["body"] or ""), limit // 4),
        *(shorten(f"--- {file['filename']}\n{file.get('patch', '')}", share) for file in files),
    ]
    return "\n\n".join(filter(None, parts))


def _fit_body(body: str) -> str:
    """Cut a body to GitHub's limit but keep its end, where the closing keyword stands."""
    return head_and_tail(body.replace("\r\n", "\n").rstrip(), MAX_BODY - 100)
