"""Files and folders, without cloning."""

import base64

from squad_fleet.testing.github import payloads
from squad_fleet.testing.github.exchanges import HttpRejection, not_found
from squad_fleet.testing.github.rest.routing import EndpointCall, RestRoutes
from squad_fleet.testing.github.state.storage import blob_id
from squad_fleet.testing.server import HttpResponse

routes = RestRoutes()

LARGEST_INLINE = 1024 * 1024


@routes.add("GET ~/contents/{path}", "contents")
def get_contents(call: EndpointCall) -> object:
    rev, path = call.query.get("ref", "HEAD"), call.params["path"].strip("/")
    content = call.repo.git.read(rev, path)
    if content is None:
        return _folder(call, rev, path)
    if call.accepts("raw"):
        return HttpResponse(200, content, {"Content-Type": "application/vnd.github.raw"})
    if len(content) > LARGEST_INLINE:
        return _entry(call, path, content) | {"encoding": "none", "content": ""}
    encoded = base64.encodebytes(content).decode()
    return _entry(call, path, content) | {"encoding": "base64", "content": encoded}


def _folder(call: EndpointCall, rev: str, folder: str) -> object:
    paths = call.repo.git.paths(rev)
    if not paths and "ref" in call.query:
        raise HttpRejection(404, f"No commit found for the ref {rev}")
    prefix = f"{folder}/" if folder else ""
    inside = (path.removeprefix(prefix) for path in paths if path.startswith(prefix))
    children = dict.fromkeys(prefix + path.partition("/")[0] for path in inside)
    if not children:
        raise not_found()
    return [_entry(call, path, call.repo.git.read(rev, path)) for path in children]


def _entry(call: EndpointCall, path: str, content: bytes | None) -> payloads.Json:
    rev = call.query.get("ref", "HEAD")
    return {
        "type": "dir" if content is None else "file",
        "name": path.rpartition("/")[2],
        "path": path,
        "size": len(content or b""),
        "sha": call.repo.git.run("rev-parse", f"{rev}:{path}")
        if content is None
        else blob_id(content),
        "url": payloads.api_url(call.repo, f"/contents/{path}"),
    }
