"""Adds, removes and refreshes upstreams."""

import re
import shutil
import tempfile
from dataclasses import dataclass
from pathlib import Path

from squad_fleet.core.errors import BadInput, SquadError
from squad_fleet.core.files import write_file
from squad_fleet.core.host import Host
from squad_fleet.core.text import suggestion
from squad_fleet.fleet.discovery import lists
from squad_fleet.fleet.discovery.finder import Discovery
from squad_fleet.fleet.discovery.locations import (
    CLONES_FOLDER,
    clone_path,
    existing_folder,
    github_repo,
    locate_upstream,
)
from squad_fleet.fleet.formats import UPSTREAMS, Upstream
from squad_fleet.git.command import Git
from squad_fleet.github.addresses import Addresses

_GIT_URL = re.compile(r"(?:https?|ssh|git|file)://\S.*|[\w.-]+@[\w.-]+:\S+")
_PROTOCOLS = "https:http:ssh:git:file"


@dataclass(frozen=True)
class UpstreamSync:
    """The outcome of refreshing one upstream."""

    name: str
    problem: str | None


def add_upstream(host: Host, root: Path, typed: str, name: str, ref: str) -> Upstream:
    """List a folder, repository or export as an upstream. Git outside GitHub is cloned at once."""
    host.secrets.refuse(typed, "The source")
    kind, source = _classify(typed.strip(), host)
    if ref and (kind != "git" or not re.fullmatch(r"\w[\w./-]*", ref, re.ASCII)):
        raise BadInput(f"--ref takes a branch or tag of a git source, and {ref!r} is not one.")
    last_part = re.split(r"[/:]", re.sub(r"(?:/\.squad|\.git|\.json)?/?$", "", source))[-1]
    name = name.strip() or re.sub(r"[^A-Za-z0-9._-]+", "-", last_part)
    clone = clone_path(name, root)
    upstream = Upstream(name, kind, source, ref)
    entry = {"name": name, "type": kind, "source": source} | ({"ref": ref} if ref else {})
    times = {"added_at": _now(host), "last_synced": None}
    lists.add_entry(host, root, UPSTREAMS, entry | times, "source", "ref")
    if kind == "git" and not github_repo(source, host) and not clone.exists():
        _clone(host, root, upstream)
        lists.update_entry(host, root, UPSTREAMS, name, last_synced=_now(host))
    return upstream


def remove_upstream(host: Host, root: Path, name: str) -> str:
    """Remove an upstream and our clone of it, and return its name as it was listed."""
    removed = lists.remove_entry(host, root, UPSTREAMS, name)
    clones = root / CLONES_FOLDER
    if clones.resolve() == clones:  # never delete through a link
        for clone in clones.glob("*"):
            if clone.name == removed:
                shutil.rmtree(clone)
    return removed


def sync_upstreams(host: Host, root: Path, discovery: Discovery, name: str) -> list[UpstreamSync]:
    """Refresh the upstream called `name`, or all if it is empty. One failure stops no other."""
    upstreams = lists.read_entries(host, root, UPSTREAMS)
    chosen = [each for each in upstreams if name.strip().casefold() in {"", each.name.casefold()}]
    if name and not chosen:
        hint = suggestion(name, [each.name for each in upstreams])
        raise BadInput(f"{UPSTREAMS.path} has no entry called {name}.{hint}")
    return [UpstreamSync(each.name, _sync(host, root, discovery, each)) for each in chosen]


def _sync(host: Host, root: Path, discovery: Discovery, upstream: Upstream) -> str | None:
    try:
        if upstream.type == "export":
            if not (root / upstream.source).is_file():
                return f"{upstream.source} is not a file on this machine."
        elif upstream.type == "git" and (
            clone_path(upstream.name, root).exists() or not github_repo(upstream.source, host)
        ):
            _clone(host, root, upstream)
        elif not isinstance(location := locate_upstream(upstream, root, host), Path):
            found = discovery.find_at("upstream", location)
            if not found.squads:
                return found.problems[0]
    except SquadError as error:
        return str(error)
    lists.update_entry(host, root, UPSTREAMS, upstream.name, last_synced=_now(host))
    return None


def _classify(typed: str, host: Host) -> tuple[str, str]:
    if typed.endswith(".json") and (host.cwd / typed).is_file():
        return "export", str((host.cwd / typed).resolve())
    if _GIT_URL.fullmatch(typed):
        return "git", typed
    if folder := existing_folder(typed, host.cwd, host):
        return "git" if folder.suffix == ".git" else "local", str(folder)
    if repository := github_repo(typed, host):
        return "git", Addresses.in_environment(host.env).clone_url(repository.name)
    raise BadInput(f"{typed} is not a folder, a git URL, owner/name or an exported .json file.")


def _clone(host: Host, root: Path, upstream: Upstream) -> None:
    """Clone afresh with the user's own git settings. A failure keeps the old copy."""
    clone = clone_path(upstream.name, root)
    if clone.resolve() != clone:
        raise BadInput(f"{clone} is behind a link. Replace the link with a folder.")
    write_file(clone.parent / ".gitignore", "*\n")
    git = Git(root, {**host.env, "GIT_ALLOW_PROTOCOL": _PROTOCOLS})
    branch = [f"--branch={upstream.ref}"] if upstream.ref else []
    with tempfile.TemporaryDirectory(dir=clone.parent) as scratch:
        git.run("clone", "--quiet", "--depth=1", *branch, "--", upstream.source, f"{scratch}/new")
        if clone.exists():
            clone.rename(f"{scratch}/old")
        Path(scratch, "new").rename(clone)


def _now(host: Host) -> str:
    return f"{host.clock.now():%Y-%m-%dT%H:%M:%S}.000Z"
