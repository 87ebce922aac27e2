"""Commits made through the API, which GitHub signs when a bot makes them."""

from base64 import b64encode
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any
from urllib.parse import quote

from squad_fleet.core.log import suppressed
from squad_fleet.github.client import GitHub
from squad_fleet.github.errors import NotFound, Rejected
from squad_fleet.github.rest import repo_args
from squad_fleet.github.transport import REPEATABLE


@dataclass(frozen=True)
class FileEdit:
    """A file to write or delete in a commit."""

    path: str
    content: bytes | None
    """The new content, or a link's target. None deletes the file."""
    mode: str = "100644"


@dataclass(frozen=True)
class CreatedCommit:
    """A commit that GitHub has made, and whether it is signed."""

    sha: str
    tree: str
    verified: bool


def create(
    github: GitHub, repo: str, parents: Sequence[str], changes: Sequence[FileEdit], message: str
) -> CreatedCommit:
    """Commit `changes` on top of the first parent, on no branch yet.

    Check the diff for secrets first: whole files may hold look-alikes that were always there.
    """
    git, where = github.rest.git, repo_args(repo)
    tree = git.get_commit(*where, parents[0]).json()["tree"]["sha"]
    if entries := [_tree_entry(github, repo, change) for change in changes]:
        created = git.create_tree(*where, base_tree=tree, tree=entries, headers=REPEATABLE)
        tree = created.json()["sha"]
    # Naming an author or a committer would stop GitHub from signing.
    commit = git.create_commit(
        *where, message=message, tree=tree, parents=list(parents), headers=REPEATABLE
    ).json()
    verified = bool((commit.get("verification") or {}).get("verified"))
    return CreatedCommit(commit["sha"], tree, verified)


def branch_tip(github: GitHub, repo: str, branch: str) -> str | None:
    """Fetch the id of a branch's newest commit, or None if there is no such branch."""
    with suppressed(NotFound, because="the branch does not exist"):
        ref = github.rest.git.get_ref(*repo_args(repo), f"heads/{quote(branch)}").json()
        return str(ref["object"]["sha"])
    return None


def advance_branch(github: GitHub, repo: str, branch: str, commit: str) -> None:
    """Create or fast-forward a branch. Raises Rejected rather than drop anyone's commit."""
    git, where = github.rest.git, repo_args(repo)
    tip = branch_tip(github, repo, branch)
    try:
        if tip is None:
            git.create_ref(*where, ref=f"refs/heads/{branch}", sha=commit, headers=REPEATABLE)
        elif tip != commit:
            git.update_ref(*where, f"heads/{quote(branch)}", sha=commit, force=False)
    except Rejected:
        if branch_tip(github, repo, branch) != commit:
            raise


def _tree_entry(github: GitHub, repo: str, change: FileEdit) -> dict[str, Any]:
    blob = None
    if change.content is not None:
        content = b64encode(change.content).decode()
        blob = github.rest.git.create_blob(
            *repo_args(repo), content=content, encoding="base64", headers=REPEATABLE
        ).json()["sha"]
    return {"path": change.path, "mode": change.mode, "type": "blob", "sha": blob}
