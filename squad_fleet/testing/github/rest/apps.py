"""What an App asks with its JSON web token."""

from squad_fleet.testing.github import payloads
from squad_fleet.testing.github.access import calling_app
from squad_fleet.testing.github.exchanges import HttpRejection, found, not_found
from squad_fleet.testing.github.rest.routing import EndpointCall, RestRoutes
from squad_fleet.testing.github.state.credentials import FakeApp, FakeCredential

routes = RestRoutes()


@routes.add("GET /app", "app")
def get_app(call: EndpointCall) -> object:
    app = _app(call)
    names = {"slug": app.slug, "name": app.slug, "client_id": app.client_id}
    return payloads.dated(app) | names | {"permissions": app.permissions}


@routes.add("GET /app/installations", "app")
def list_installations(call: EndpointCall) -> object:
    app = _app(call)
    return call.page(list(app.installations), lambda number: _installation(app, number))


@routes.add("GET /orgs/{org}/installation", "app")
@routes.add("GET /users/{username}/installation", "app")
def get_installation(call: EndpointCall) -> object:
    app, owner = _app(call), call.params.get("org") or call.params["username"]
    return _installation(app, found(app.installation_on(owner)))


@routes.add("GET ~/installation", "app")
def get_repository_installation(call: EndpointCall) -> object:
    app = _app(call)
    repo = found(call.world.find_repo(f"{call.params['owner']}/{call.params['repo']}"))
    number = found(app.installation_on(repo.owner))
    if not app.installations[number].covers(repo):
        raise not_found()
    return _installation(app, number)


@routes.add("POST /app/installations/{installation_id}/access_tokens", "app", 201)
def create_token(call: EndpointCall) -> object:
    app = _app(call)
    installed = found(app.installations.get(int(call.params["installation_id"])))
    token = app.token(installed.owner, **_narrowed(call, installed))
    credential = call.world.credentials[token]
    expiry = payloads.timestamp(credential.expires_at)
    return {"token": token, "expires_at": expiry, "permissions": credential.permissions}


def _narrowed(call: EndpointCall, installed: FakeCredential) -> dict[str, object]:
    permissions = call.json.get("permissions") or installed.permissions
    granted = {"metadata": "read", **installed.permissions}
    if any(granted.get(scope) not in {level, "write"} for scope, level in permissions.items()):
        raise HttpRejection(422, "The permissions requested are not granted to this installation.")
    names = call.json.get("repositories") or []
    repos = [call.world.find_repo(f"{installed.owner}/{name}") for name in names]
    if not all(repo and installed.covers(repo) for repo in repos):
        raise HttpRejection(
            422, "There is at least one repository that does not exist or is not accessible."
        )
    return {"permissions": permissions, "repos": repos or installed.repos}


def _app(call: EndpointCall) -> FakeApp:
    return calling_app(call.world, call.request)


def _installation(app: FakeApp, number: int) -> payloads.Json:
    installed = app.installations[number]
    return {
        "id": number,
        "app_id": app.id,
        "app_slug": app.slug,
        "account": payloads.user(app.world, installed.owner),
        "permissions": installed.permissions,
        "repository_selection": "all" if installed.repos is None else "selected",
    }
