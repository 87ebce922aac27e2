"""Why GitHub refuses to move a ref, whether by a push or through the API."""

from squad_fleet.testing.github.state.credentials import FakeCredential
from squad_fleet.testing.github.state.repository import Repo

UNSIGNED = "Commits must have verified signatures."


def workflow_refusal(repo: Repo, credential: FakeCredential, commit: str) -> str | None:
    """Without the permission, each workflow must be the same as on the tip of some branch.

    So a branch that touches no workflow is refused too, once the base has changed one.
    """
    if credential.permissions.get("workflows") == "write":
        return None
    unknown = _workflows(repo, commit)
    for tip in set(repo.git.refs("refs/heads/").values()):
        unknown = unknown and unknown - _workflows(repo, tip)
    if not unknown:
        return None
    path = min(entry.partition("\t")[2] for entry in unknown)
    who, lacking = "a Personal Access Token", "`workflow` scope"
    if credential.is_integration:
        who, lacking = "a GitHub App", "`workflows` permission"
    return f"refusing to allow {who} to create or update workflow `{path}` without {lacking}"


def unsigned_commits(repo: Repo, ref: str, commit: str) -> list[str]:
    if not repo.requires_signatures or not ref.startswith("refs/heads/"):
        return []
    added = repo.git.run("rev-list", commit, "--not", "--branches").split()
    return [each for each in added if each not in repo.signed]


def _workflows(repo: Repo, commit: str) -> set[str]:
    return set(repo.git.run("ls-tree", "-r", commit, ".github/workflows").splitlines())
