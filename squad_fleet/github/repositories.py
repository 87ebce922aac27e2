"""Facts about repositories."""

from squad_fleet.github.client import GitHub
from squad_fleet.github.errors import NotFound
from squad_fleet.github.models import Repository


def get(github: GitHub, repo: str) -> Repository:
    """Follows a renaming."""
    return Repository.model_validate(github.get(f"/repos/{repo}"))


def of_owner(github: GitHub, owner: str) -> list[Repository]:
    """Those of an organisation, or else the public ones of a person."""
    try:
        return list(map(Repository.model_validate, github.pages(f"/orgs/{owner}/repos")))
    except NotFound:
        return list(map(Repository.model_validate, github.pages(f"/users/{owner}/repos")))
