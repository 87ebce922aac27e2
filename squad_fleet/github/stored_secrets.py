"""The names of the secrets that a repository's workflows can use. Values cannot be read."""

from contextlib import suppress

from squad_fleet.github.client import GitHub
from squad_fleet.github.errors import Forbidden, NotFound, Rejected


def secret_names(github: GitHub, repo: str) -> set[str] | None:
    """Its own and its organisation's; None if the token may not list them."""

    def listed(kind: str) -> set[str]:
        return {each["name"] for each in github.pages(f"/repos/{repo}/actions/{kind}", "secrets")}

    try:
        found = listed("secrets")
        with suppress(Rejected, NotFound):  # a person's repository has no organisation
            found |= listed("organization-secrets")
    except (Forbidden, NotFound):
        return None
    return found
