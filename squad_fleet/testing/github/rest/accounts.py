"""Endpoints for users, organisations, Apps and the caller's own rate limit."""

from squad_fleet.testing.github import payloads
from squad_fleet.testing.github.access import calling_app
from squad_fleet.testing.github.exchanges import HttpRejection, found, not_found
from squad_fleet.testing.github.rest.routing import EndpointCall, RestRoutes
from squad_fleet.testing.github.state.credentials import FakeApp, FakeCredential

routes = RestRoutes()


@routes.add("GET /user")
def _get_caller(call: EndpointCall) -> object:
    if not call.login:
        raise HttpRejection(401, "Requires authentication")
    if call.credential.is_integration:
        raise HttpRejection(403, "Resource not accessible by integration")
    call.headers["X-OAuth-Scopes"] = "repo, workflow" if call.credential.permissions else "repo"
    return payloads.user(call.state, call.login)


@routes.add("GET /users/{username}")
def _get_user(call: EndpointCall) -> object:
    account = found(call.state.accounts.get(call.params["username"].lower()))
    return found(payloads.user(call.state, account.login))


@routes.add("GET /orgs/{org}")
def _get_organization(call: EndpointCall) -> object:
    account = call.state.accounts.get(call.params["org"].lower())
    login = found(account if account and account.kind == "Organization" else None).login
    return {"login": login, "type": "Organization", "url": f"{call.state.api_url}/orgs/{login}"}


@routes.add("GET /rate_limit")
def _get_rate_limit(call: EndpointCall) -> object:
    resources = {
        name: call.limits.allowance(call.credential, name).figures for name in ("core", "graphql")
    }
    return {"resources": resources, "rate": resources["core"]}


@routes.add("GET /app", "app")
def _get_app(call: EndpointCall) -> object:
    app = _app(call)
    names = {"slug": app.slug, "name": app.slug, "client_id": app.client_id}
    return payloads.dated(app) | names | {"permissions": app.permissions}


@routes.add("GET /app/installations", "app")
def _list_installations(call: EndpointCall) -> object:
    app = _app(call)
    return call.page(list(app.installations), lambda number: _installation(app, number))


@routes.add("GET /orgs/{org}/installation", "app")
@routes.add("GET /users/{username}/installation", "app")
def _get_installation(call: EndpointCall) -> object:
    app, owner = _app(call), call.params.get("org") or call.params["username"]
    return _installation(app, found(app.installation_on(owner)))


@routes.add("GET ~/installation", "app")
def _get_repository_installation(call: EndpointCall) -> object:
    app = _app(call)
    repo = found(call.state.find_repo(f"{call.params['owner']}/{call.params['repo']}"))
    number = found(app.installation_on(repo.owner))
    if not app.installations[number].covers(repo):
        raise not_found()
    return _installation(app, number)


@routes.add("POST /app/installations/{installation_id}/access_tokens", "app", 201)
def _create_token(call: EndpointCall) -> object:
    app = _app(call)
    installed = found(app.installations.get(int(call.params["installation_id"])))
    token = app.token(installed.owner, **_narrowed(call, installed))
    credential = call.state.credentials[token]
    expiry = payloads.timestamp(credential.expires_at)
    return {"token": token, "expires_at": expiry, "permissions": credential.permissions}


def _narrowed(call: EndpointCall, installed: FakeCredential) -> dict[str, object]:
    permissions = call.json.get("permissions") or installed.permissions
    granted = {"metadata": "read", **installed.permissions}
    if any(granted.get(scope) not in {level, "write"} for scope, level in permissions.items()):
        raise HttpRejection(422, "The permissions requested are not granted to this installation.")
    names = call.json.get("repositories") or []
    repos = [call.state.find_repo(f"{installed.owner}/{name}") for name in names]
    if not all(repo and installed.covers(repo) for repo in repos):
        raise HttpRejection(
            422, "There is at least one repository that does not exist or is not accessible."
        )
    return {"permissions": permissions, "repos": repos or installed.repos}


def _app(call: EndpointCall) -> FakeApp:
    return calling_app(call.state, call.request)


def _installation(app: FakeApp, number: int) -> payloads.Json:
    installed = app.installations[number]
    return {
        "id": number,
        "app_id": app.id,
        "app_slug": app.slug,
        "account": payloads.user(app.registry, installed.owner),
        "permissions": installed.permissions,
        "repository_selection": "all" if installed.repos is None else "selected",
    }
