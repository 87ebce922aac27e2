"""Users, organisations and the caller's own allowance."""

from squad_fleet.testing.github import payloads
from squad_fleet.testing.github.exchanges import HttpRejection, found
from squad_fleet.testing.github.rest.routing import EndpointCall, RestRoutes

routes = RestRoutes()


@routes.add("GET /user")
def get_caller(call: EndpointCall) -> object:
    if not call.login:
        raise HttpRejection(401, "Requires authentication")
    if call.credential.is_integration:
        raise HttpRejection(403, "Resource not accessible by integration")
    call.headers["X-OAuth-Scopes"] = "repo, workflow" if call.credential.permissions else "repo"
    return payloads.user(call.world, call.login)


@routes.add("GET /users/{username}")
def get_user(call: EndpointCall) -> object:
    account = found(call.world.accounts.get(call.params["username"].lower()))
    return found(payloads.user(call.world, account.login))


@routes.add("GET /orgs/{org}")
def get_organization(call: EndpointCall) -> object:
    account = call.world.accounts.get(call.params["org"].lower())
    login = found(account if account and account.kind == "Organization" else None).login
    return {"login": login, "type": "Organization", "url": f"{call.world.api_url}/orgs/{login}"}


@routes.add("GET /rate_limit")
def get_rate_limit(call: EndpointCall) -> object:
    resources = {
        name: call.limits.allowance(call.credential, name).figures for name in ("core", "graphql")
    }
    return {"resources": resources, "rate": resources["core"]}
