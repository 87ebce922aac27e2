"""Tells whether our token can reach and label another squad's repository."""

from dataclasses import dataclass

from squad_fleet.core.errors import SquadError
from squad_fleet.fleet.delegation.targets import require_open
from squad_fleet.github import people, repositories
from squad_fleet.github.client import GitHub
from squad_fleet.github.errors import Forbidden, NotFound, Rejected
from squad_fleet.github.models import Repository


@dataclass(frozen=True)
class PeerCheck:
    squad: str
    repo: str
    ok: bool
    detail: str


def check_peer(github: GitHub, squad: str, repo: str) -> PeerCheck:
    try:
        facts = repositories.get(github, repo)
        require_open(facts)
        obstacle = _obstacle_to_labelling(github, facts)
    except NotFound:
        obstacle = f"The token cannot reach {repo}. Check the name, or install the App there."
    except SquadError as error:
        obstacle = str(error)
    return PeerCheck(squad, repo, not obstacle, obstacle or f"The token can label {repo}.")


def _obstacle_to_labelling(github: GitHub, repo: Repository) -> str:
    login = people.our_login(github, repo.name)
    if login == people.ACTIONS_BOT:
        return (
            f"GITHUB_TOKEN cannot label issues in {repo.name}: it writes to its own repository "
            "only. Give the workflow a GitHub App or SQUAD_FLEET_TOKEN."
        )
    if _app_may_label(github, repo.name) if login.endswith("[bot]") else repo.can_push:
        return ""
    return f"{login} cannot label issues in {repo.name}. Give it write access to issues there."


def _app_may_label(github: GitHub, repo: str) -> bool:
    """A token cannot list its permissions, but GitHub checks them before it rejects a bad label."""
    try:
        github.write("POST", f"/repos/{repo}/labels", {"name": ""}, repeatable=True)
    except Rejected:
        pass
    except (Forbidden, NotFound):
        return False
    return True
