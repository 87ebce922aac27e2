"""Finds, opens and updates pull requests."""

from collections.abc import Iterator
from itertools import islice
from urllib.parse import quote, urlencode

from squad_fleet.core.repos import IssueRef
from squad_fleet.core.text import head_and_tail, shorten
from squad_fleet.github import ensure, issues
from squad_fleet.github.client import GitHub
from squad_fleet.github.errors import OutcomeUnknown, Rejected
from squad_fleet.github.markers import MAX_BODY
from squad_fleet.github.models import PullRequest
from squad_fleet.github.visible_text import visible_line, visible_text

_MAX_LINKED_BODY = 1500  # browsers and GitHub refuse very long addresses


def path(pull: IssueRef) -> str:
    return f"/repos/{pull.repo}/pulls/{pull.number}"


def get(github: GitHub, pull: IssueRef) -> PullRequest:
    return PullRequest.model_validate(github.get(path(pull)))


def list_pulls(
    github: GitHub, repo: str, state: issues.StateFilter = "open", **filters: str
) -> Iterator[PullRequest]:
    """Newest first."""
    items = github.pages(f"/repos/{repo}/pulls", state=state, **filters)
    return map(PullRequest.model_validate, items)


def for_branch(
    github: GitHub, repo: str, branch: str, state: issues.StateFilter = "open"
) -> list[PullRequest]:
    """Newest first; never a fork's branch of the same name."""
    found = list_pulls(github, repo, state, head=f"{repo.partition('/')[0]}:{branch}")
    return [pull for pull in found if pull.head == branch and not pull.from_fork]


def ensure_draft(
    github: GitHub, repo: str, head: str, base: str, title: str, body: str
) -> tuple[PullRequest, bool]:
    """The open pull request for `head`, and whether it is new. An existing one keeps its text.

    Raises PullRequestsForbidden where Actions may not open one.
    """
    github.host.secrets.refuse(f"{title}\n{body}", "The pull request")
    text = {"title": issues.safe_title(title), "body": _fitted(body)}

    def create() -> PullRequest:
        try:
            draft = text | {"head": head, "base": base, "draft": True}
            return PullRequest.model_validate(github.write("POST", f"/repos/{repo}/pulls", draft))
        except Rejected as error:
            if "already exists" in str(error):
                raise OutcomeUnknown(str(error)) from error
            raise

    # GitHub allows one for each base, so any other was opened by a person, and stays.
    return ensure.exactly_one(
        github, lambda: for_branch(github, repo, head), create, lambda *_: None
    )


def rewrite(github: GitHub, pull: PullRequest, body: str) -> PullRequest:
    """Writes nothing if the body already says this."""
    github.host.secrets.refuse(body, "The pull request")
    if pull.body.rstrip() == _fitted(body):
        return pull
    return PullRequest.model_validate(
        github.write("PATCH", path(pull.ref), {"body": _fitted(body)})
    )


def compare_url(github: GitHub, repo: str, head: str, base: str, title: str, body: str) -> str:
    """The page on which a person opens this pull request with one click."""
    shown = head_and_tail(body, _MAX_LINKED_BODY)
    form = urlencode({"quick_pull": 1, "title": issues.safe_title(title), "body": shown})
    return f"{github.urls.repo_url(repo)}/compare/{quote(base)}...{quote(head)}?{form}"


def _fitted(body: str) -> str:
    """Keeps the end, where the closing keyword stands."""
    return head_and_tail(body.replace("\r\n", "\n").rstrip(), MAX_BODY - 100)


# SEAM: What a merged pull request brought.
_MOST_FILES = 30


def describe_changes(github: GitHub, ref: IssueRef, limit: int) -> str:
    """Its title, description and changes, in about `limit` characters."""
    pull = github.get(path(ref))
    files = list(islice(github.pages(f"{path(ref)}/files"), _MOST_FILES))
    share = limit * 3 // 4 // max(len(files), 1)
    parts = [
        f"{ref}: {visible_line(pull['title'])}",
        head_and_tail(visible_text(pull["body"] or ""), limit // 4),
        *(shorten(f"--- {file['filename']}\n{file.get('patch', '')}", share) for file in files),
    ]
    return "\n\n".join(filter(None, parts))
