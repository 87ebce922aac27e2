"""Commits and differences, as the REST API describes them."""

import re
from datetime import UTC, datetime

from squad_fleet.testing.github import payloads
from squad_fleet.testing.github.state.repository import Repo

_STATUSES = {"A": "added", "D": "removed"}


def git_commit(repo: Repo, sha: str) -> payloads.Json:
    fields = repo.git.run("log", "-1", "--format=%T%n%P%n%an%n%ae%n%at%n%B%x00", sha)
    tree, parents, name, email, seconds, message = fields.removesuffix("\0").split("\n", 5)
    date = payloads.timestamp(datetime.fromtimestamp(int(seconds), UTC))
    person, signed = {"name": name, "email": email, "date": date}, sha in repo.signed
    return {
        "sha": sha,
        "url": payloads.api_url(repo, f"/git/commits/{sha}"),
        "message": message.rstrip("\n"),
        "author": person,
        "committer": person,
        "tree": {"sha": tree},
        "parents": [{"sha": parent} for parent in parents.split()],
        "verification": {"verified": signed, "reason": "valid" if signed else "unsigned"},
    }


def commit(repo: Repo, sha: str) -> payloads.Json:
    inner = git_commit(repo, sha)
    links = {
        "url": payloads.api_url(repo, f"/commits/{sha}"),
        "html_url": f"{repo.url}/commit/{sha}",
    }
    return {"sha": inner.pop("sha"), "parents": inner.pop("parents"), "commit": inner} | links


def commits_between(repo: Repo, base: str, head: str) -> list[payloads.Json]:
    added = repo.git.run("rev-list", "--reverse", f"{base}..{head}").split()
    return [commit(repo, sha) for sha in added]


def changed_files(repo: Repo, base: str, head: str) -> list[payloads.Json]:
    words = repo.git.run("diff", "-z", "--name-status", "--no-renames", f"{base}...{head}").split(
        "\0"
    )
    diff = repo.git.run("diff", "--no-renames", f"{base}...{head}")
    hunks = dict(re.findall(r"(?ms)^\+\+\+ b/([^\t\n]+)\t?\n(.*?)(?=\ndiff --git |\Z)", diff))
    return [
        {"filename": path, "status": _STATUSES.get(letter, "modified")}
        | ({"patch": hunks[path]} if path in hunks else {})
        for letter, path in zip(words[:-1:2], words[1::2], strict=True)
    ]
