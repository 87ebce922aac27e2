"""Commits made through the API, which GitHub signs when a bot makes them."""

from base64 import b64encode
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any
from urllib.parse import quote

from squad_fleet.github.client import GitHub
from squad_fleet.github.errors import NotFound, Rejected


@dataclass(frozen=True)
class FileEdit:
    path: str
    content: bytes | None
    """None deletes the file; for a link, its target."""
    mode: str = "100644"


@dataclass(frozen=True)
class CreatedCommit:
    sha: str
    tree: str
    verified: bool


def create(
    github: GitHub, repo: str, parents: Sequence[str], changes: Sequence[FileEdit], message: str
) -> CreatedCommit:
    """A commit of `changes` on the first parent, on no branch yet.

    Check the diff for secrets first: whole files may hold look-alikes that were always there.
    """
    base = github.get(f"/repos/{repo}/git/commits/{parents[0]}")["tree"]["sha"]
    entries = [_entry(github, repo, change) for change in changes]
    tree = _store(github, repo, "trees", base_tree=base, tree=entries)["sha"] if entries else base
    # Naming an author or a committer would stop GitHub from signing.
    commit = _store(github, repo, "commits", message=message, tree=tree, parents=list(parents))
    return CreatedCommit(
        commit["sha"], tree, bool((commit.get("verification") or {}).get("verified"))
    )


def branch_tip(github: GitHub, repo: str, branch: str) -> str | None:
    try:
        return str(github.get(f"/repos/{repo}/git/ref/heads/{quote(branch)}")["object"]["sha"])
    except NotFound:
        return None


def advance_branch(github: GitHub, repo: str, branch: str, commit: str) -> None:
    """Creates or fast-forwards the branch. Raises Rejected rather than drop anyone's commit."""
    tip = branch_tip(github, repo, branch)
    try:
        if tip is None:
            _store(github, repo, "refs", ref=f"refs/heads/{branch}", sha=commit)
        elif tip != commit:
            path = f"/repos/{repo}/git/refs/heads/{quote(branch)}"
            github.write("PATCH", path, {"sha": commit, "force": False})
    except Rejected:
        if branch_tip(github, repo, branch) != commit:
            raise


def _entry(github: GitHub, repo: str, change: FileEdit) -> dict[str, Any]:
    blob = None
    if change.content is not None:
        content = b64encode(change.content).decode()
        blob = _store(github, repo, "blobs", content=content, encoding="base64")["sha"]
    return {"path": change.path, "mode": change.mode, "type": "blob", "sha": blob}


def _store(github: GitHub, repo: str, kind: str, **fields: Any) -> Any:
    return github.write("POST", f"/repos/{repo}/git/{kind}", fields, repeatable=True)
