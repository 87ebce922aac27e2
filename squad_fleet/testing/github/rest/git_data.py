"""Endpoints for git's objects and refs. A commit that an integration makes here is signed."""

import base64
import re
import tempfile
from datetime import UTC, datetime

from squad_fleet.testing.github import access, payloads
from squad_fleet.testing.github.exchanges import HttpRejection, found, not_found
from squad_fleet.testing.github.rest.routing import EndpointCall, RestRoutes
from squad_fleet.testing.github.state.repository import FakeRepo
from squad_fleet.testing.github.state.storage import NO_COMMIT, FakeAuthorship

_STATUSES = {"A": "added", "D": "removed"}


routes = RestRoutes()


@routes.add("POST ~/git/blobs", "contents", 201)
def _create_blob(call: EndpointCall) -> object:
    encoded, content = call.json.get("encoding") == "base64", call.json["content"]
    return {"sha": _store(call, base64.b64decode(content) if encoded else content.encode())}


@routes.add("GET ~/git/blobs/{file_sha}", "contents")
def _get_blob(call: EndpointCall) -> object:
    sha = call.params["file_sha"]
    content = found(call.repo.git.attempt("cat-file", "blob", "--end-of-options", sha))
    encoded = base64.encodebytes(content).decode()
    return {"sha": sha, "size": len(content), "encoding": "base64", "content": encoded}


@routes.add("POST ~/git/trees", "contents", 201)
def _create_tree(call: EndpointCall) -> object:
    _require_writer(call)
    git, base = call.repo.git, call.json.get("base_tree")
    if base and not _exists(call, base, "tree"):
        raise HttpRejection(422, "base_tree is not a valid tree oid")
    entries = "".join(_index_entry(call, entry) for entry in call.json["tree"]).encode()
    with tempfile.TemporaryDirectory(dir=git.path) as folder:
        index = f"{folder}/index"
        git.run("read-tree", base or "--empty", GIT_INDEX_FILE=index)
        git.run("update-index", "-z", "--index-info", stdin=entries, GIT_INDEX_FILE=index)
        return _tree(call, git.run("write-tree", GIT_INDEX_FILE=index))


@routes.add("GET ~/git/trees/{tree_sha}", "contents")
def _get_tree(call: EndpointCall) -> object:
    return _tree(call, found(_exists(call, call.params["tree_sha"], "tree")))


@routes.add("POST ~/git/commits", "contents", 201)
def _create_commit(call: EndpointCall) -> object:
    _require_writer(call)
    tree, parents, message = call.json["tree"], call.json.get("parents", []), call.json["message"]
    if not _exists(call, tree, "tree") or not all(_exists(call, p, "commit") for p in parents):
        raise HttpRejection(422, "Tree or parent SHA does not exist")
    if call.credential.is_integration and not call.json.keys() & {"author", "committer"}:
        sha = call.repo.sign_commit(tree, parents, message, call.login)
    else:
        authorship = FakeAuthorship(call.login, message, call.state.now())
        sha = call.repo.git.write_commit(tree, parents, authorship, signature="")
    return _git_commit(call.repo, sha)


@routes.add("GET ~/git/commits/{commit_sha}", "contents")
def _get_commit(call: EndpointCall) -> object:
    return _git_commit(call.repo, found(call.repo.git.resolve(call.params["commit_sha"])))


@routes.add("GET ~/git/ref/{ref}", "contents")
def _get_ref(call: EndpointCall) -> object:
    return _ref(call, f"refs/{call.params['ref']}")


@routes.add("GET ~/git/matching-refs/{ref}", "contents")
def _list_refs(call: EndpointCall) -> object:
    return [_ref(call, ref) for ref in call.repo.git.refs(f"refs/{call.params['ref']}")]


@routes.add("POST ~/git/refs", "contents", 201)
def _create_ref(call: EndpointCall) -> object:
    ref = call.json["ref"]
    if ref.count("/") < 2 or call.repo.git.attempt("check-ref-format", ref) is None:
        raise HttpRejection(422, f"{ref} is not a valid ref name.")
    if ref in call.repo.git.refs():
        raise HttpRejection(422, "Reference already exists")
    return _move(call, ref)


@routes.add("PATCH ~/git/refs/{ref}", "contents")
def _update_ref(call: EndpointCall) -> object:
    ref = _existing_ref(call)
    if not call.json.get("force") and not call.repo.git.is_ancestor(ref, call.json["sha"]):
        raise HttpRejection(422, "Update is not a fast forward")
    return _move(call, ref)


@routes.add("DELETE ~/git/refs/{ref}", "contents")
def _delete_ref(call: EndpointCall) -> None:
    _require_writer(call)
    call.repo.move(_existing_ref(call), NO_COMMIT, call.login)


@routes.add("GET ~/branches/{branch}", "contents")
def _get_branch(call: EndpointCall) -> object:
    name = call.params["branch"]
    if not (tip := call.repo.git.branch(name)):
        raise HttpRejection(404, "Branch not found")
    return {"name": name, "commit": _commit(call.repo, tip), "protected": False}


@routes.add("GET ~/compare/{basehead}", "contents")
def _compare(call: EndpointCall) -> object:
    repo = call.repo
    base, head = (found(repo.git.resolve(rev)) for rev in call.params["basehead"].split("..."))
    ahead = commits_between(repo, base, head)
    behind = int(repo.git.run("rev-list", "--count", f"{head}..{base}"))
    return {
        "status": [["identical", "behind"], ["ahead", "diverged"]][bool(ahead)][bool(behind)],
        "ahead_by": len(ahead),
        "behind_by": behind,
        "total_commits": len(ahead),
        "merge_base_commit": _commit(repo, repo.git.run("merge-base", base, head)),
        "commits": ahead,
        "files": changed_files(repo, base, head),
    }


def _require_writer(call: EndpointCall) -> None:
    if not call.has_role("write"):
        raise not_found()


def _exists(call: EndpointCall, name: str, kind: str) -> str | None:
    sha = call.repo.git.attempt("rev-parse", "--verify", "--end-of-options", f"{name}^{{{kind}}}")
    return sha.decode().strip() if sha else None


def _store(call: EndpointCall, content: bytes) -> str:
    _require_writer(call)
    return call.repo.git.run("hash-object", "-w", "--stdin", stdin=content)


def _index_entry(call: EndpointCall, entry: payloads.Json) -> str:
    sha = _store(call, entry["content"].encode()) if "content" in entry else entry["sha"]
    if sha and entry.get("type") != "commit" and not _exists(call, sha, "blob"):
        raise HttpRejection(422, f"tree.sha {sha} is not a valid blob")
    return f"{entry['mode'] if sha else 0} {sha or NO_COMMIT}\t{entry['path']}\0"


def _tree(call: EndpointCall, sha: str) -> payloads.Json:
    depth = ["-rt"] if "recursive" in call.query else []
    lines = call.repo.git.run("ls-tree", "-z", *depth, sha).split("\0")[:-1]
    keys = ("mode", "type", "sha", "path")
    entries = [dict(zip(keys, line.split(maxsplit=3), strict=True)) for line in lines]
    return {"sha": sha, "tree": entries, "truncated": False}


def _existing_ref(call: EndpointCall) -> str:
    if (ref := f"refs/{call.params['ref']}") not in call.repo.git.refs():
        raise HttpRejection(422, "Reference does not exist")
    return ref


def _move(call: EndpointCall, ref: str) -> payloads.Json:
    _require_writer(call)
    if not (commit := _exists(call, call.json["sha"], "commit")):
        raise HttpRejection(422, "Object does not exist")
    if access.workflow_refusal(call.repo, call.credential, commit):
        raise HttpRejection(403, "Resource not accessible by integration")
    if access.unsigned_commits(call.repo, ref, commit):
        raise HttpRejection(422, f"Repository rule violations found\n\n{access.UNSIGNED}\n\n")
    call.repo.move(ref, commit, call.login)
    return _ref(call, ref)


def _ref(call: EndpointCall, ref: str) -> payloads.Json:
    target = {"type": "commit", "sha": found(call.repo.git.refs().get(ref))}
    return {"ref": ref, "url": payloads.api_url(call.repo, f"/git/{ref}"), "object": target}


def _git_commit(repo: FakeRepo, sha: str) -> payloads.Json:
    fields = repo.git.run("log", "-1", "--format=%T%n%P%n%an%n%ae%n%at%n%B%x00", sha)
    tree, parents, name, email, seconds, message = fields.removesuffix("\0").split("\n", 5)
    date = payloads.timestamp(datetime.fromtimestamp(int(seconds), UTC))
    person, signed = {"name": name, "email": email, "date": date}, sha in repo.signed
    return {
        "sha": sha,
        "url": payloads.api_url(repo, f"/git/commits/{sha}"),
        "message": message.rstrip("\n"),
        "author": person,
        "committer": person,
        "tree": {"sha": tree},
        "parents": [{"sha": parent} for parent in parents.split()],
        "verification": {"verified": signed, "reason": "valid" if signed else "unsigned"},
    }


def _commit(repo: FakeRepo, sha: str) -> payloads.Json:
    inner = _git_commit(repo, sha)
    links = {
        "url": payloads.api_url(repo, f"/commits/{sha}"),
        "html_url": f"{repo.url}/commit/{sha}",
    }
    return {"sha": inner.pop("sha"), "parents": inner.pop("parents"), "commit": inner} | links


def commits_between(repo: FakeRepo, base: str, head: str) -> list[payloads.Json]:
    """Describe the commits that `head` adds to `base`, oldest first."""
    added = repo.git.run("rev-list", "--reverse", f"{base}..{head}").split()
    return [_commit(repo, sha) for sha in added]


def changed_files(repo: FakeRepo, base: str, head: str) -> list[payloads.Json]:
    """Describe each file that `head` has changed since it left `base`, with its patch."""
    listing = repo.git.run("diff", "-z", "--name-status", "--no-renames", f"{base}...{head}")
    words = listing.split("\0")
    diff = repo.git.run("diff", "--no-renames", f"{base}...{head}")
    hunks = dict(re.findall(r"(?ms)^\+\+\+ b/([^\t\n]+)\t?\n(.*?)(?=\ndiff --git |\Z)", diff))
    return [
        {"filename": path, "status": _STATUSES.get(letter, "modified")}
        | ({"patch": hunks[path]} if path in hunks else {})
        for letter, path in zip(words[:-1:2], words[1::2], strict=True)
    ]
