"""Facts about repositories."""

import re
from collections.abc import Iterator

from squad_fleet.core.errors import BadInput
from squad_fleet.github import people
from squad_fleet.github.app import AppInstallation
from squad_fleet.github.client import GitHub
from squad_fleet.github.errors import NotFound
from squad_fleet.github.models import Repository


def get(github: GitHub, repo: str) -> Repository:
    """Follows a renaming."""
    return Repository.model_validate(github.get(f"/repos/{repo}"))


def list_for_owner(github: GitHub, owner: str) -> list[Repository]:
    """Those of an organisation or a person that the token can see."""
    if not re.fullmatch(r"\w[\w.-]*", owner, re.ASCII):
        raise BadInput(f"{owner!r} cannot be the name of an organisation. Correct it.")
    try:
        return list(map(Repository.model_validate, github.pages(f"/orgs/{owner}/repos")))
    except NotFound:
        return list(map(Repository.model_validate, _of_person(github, owner)))


def _of_person(github: GitHub, owner: str) -> Iterator[object]:
    """The list under a person's name leaves out their private repositories, whoever asks."""
    if isinstance(github.credentials.for_scope(owner), AppInstallation):
        return github.pages("/installation/repositories", "repositories", scope=owner)
    if people.our_login(github, owner).casefold() == owner.casefold():
        return github.pages("/user/repos", scope=owner, affiliation="owner")
    return github.pages(f"/users/{owner}/repos")
