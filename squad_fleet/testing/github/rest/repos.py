"""Repositories, and who may do what in them."""

from squad_fleet.testing.github import payloads
from squad_fleet.testing.github.exchanges import HttpRejection, found
from squad_fleet.testing.github.rest.routing import EndpointCall, RestRoutes
from squad_fleet.testing.github.state.repository import Repo

routes = RestRoutes()

_ABILITIES = {
    "admin": "admin",
    "maintain": "maintain",
    "push": "write",
    "triage": "triage",
    "pull": "read",
}


@routes.add("GET ~")
def get_repository(call: EndpointCall) -> object:
    return _seen_by_caller(call, call.repo)


@routes.add("GET /orgs/{org}/repos")
def list_of_organization(call: EndpointCall) -> object:
    account = call.world.accounts.get(call.params["org"].lower())
    owner = found(account if account and account.kind == "Organization" else None).login
    return _page(call, call.world.repos_of(owner)[::-1])


@routes.add("GET /users/{username}/repos")
def list_of_user(call: EndpointCall) -> object:
    """Only public ones, whoever asks."""
    owner = found(call.world.accounts.get(call.params["username"].lower())).login
    public = (repo for repo in call.world.repos_of(owner) if not repo.private)
    return _page(call, sorted(public, key=lambda repo: repo.name.lower()))


@routes.add("GET /user/repos")
def list_own(call: EndpointCall) -> object:
    """As with `affiliation=owner`."""
    if call.credential.is_integration:
        raise HttpRejection(403, "Resource not accessible by integration")
    return _page(call, sorted(call.world.repos_of(call.login or ""), key=lambda repo: repo.name))


@routes.add("GET /installation/repositories")
def list_of_installation(call: EndpointCall) -> object:
    if not call.credential.is_integration:
        raise HttpRejection(403, "You must authenticate with an installation access token")
    repos = list(filter(call.credential.covers, call.world.repos_of(call.credential.owner)))
    return {"total_count": len(repos), "repositories": _page(call, repos)}


@routes.add("GET ~/collaborators/{username}/permission")
def get_permission(call: EndpointCall) -> object:
    if not call.has_role("write"):
        raise HttpRejection(403, "Must have push access to view collaborator permission.")
    login = call.params["username"]
    account = call.world.accounts.get(login.lower())
    if (account is None and login.lower() not in call.repo.roles) or (account and account.deleted):
        raise HttpRejection(404, f"{login} is not a user")
    role = "none" if login.endswith("[bot]") else call.repo.role_of(login)
    return {
        "permission": {"maintain": "write", "triage": "read"}.get(role, role),
        "role_name": "" if role == "none" else role,
        "user": payloads.user(call.world, login),
    }


@routes.add("GET ~/rules/branches/{branch}")
def list_rules(call: EndpointCall) -> object:
    rule = {"type": "required_signatures", "ruleset_source": call.repo.name, "ruleset_id": 1}
    return [rule] if call.repo.requires_signatures else []


def _page(call: EndpointCall, repos: list[Repo]) -> object:
    visible = [repo for repo in repos if not repo.private or call.credential.has_role(repo, "read")]
    return call.page(visible, lambda repo: _seen_by_caller(call, repo))


def _seen_by_caller(call: EndpointCall, repo: Repo) -> payloads.Json:
    """`permissions` describes a person's role, so an integration sees nothing but false."""
    person = not call.credential.is_integration
    able = {
        name: person and call.credential.has_role(repo, role) for name, role in _ABILITIES.items()
    }
    return payloads.repository(repo) | ({"permissions": able} if call.login else {})
