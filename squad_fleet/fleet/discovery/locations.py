"""Where a listed squad is: in a folder on this machine, or in a repository on GitHub."""

import re
from dataclasses import dataclass
from pathlib import Path

from squad_fleet.core.errors import BadInput
from squad_fleet.core.host import Host
from squad_fleet.core.log import suppressed
from squad_fleet.core.repos import parse_repo
from squad_fleet.fleet.formats import (
    UPSTREAMS,
    Upstream,
)

CLONES_FOLDER = ".squad/_upstream_repos"

_SQUAD_FOLDER = re.compile(
    r"(?:^|/)(?:(?:blob|tree)/[^/]+/)?"
    r"(?:\.squad(?:/(?:manifest|squad-registry)\.json)?|squad-registry\.json)/?$"
)
_HOST = re.compile(r"(?:\w+://(?:[^/@]*@)?|[\w.-]+@|(?=[\w-]+\.[\w.-]+/.+/))([^/:]+)")
_REMOTE_URL = re.compile(r"^[ \t]*url[ \t]*=[ \t]*(\S*[:@]\S+)", re.MULTILINE)


@dataclass(frozen=True)
class RemoteRepo:
    """A repository on GitHub, at `ref` or else at its default branch."""

    name: str
    ref: str = ""

    def __str__(self) -> str:
        return self.name


SquadLocation = Path | RemoteRepo


def locate(path: str, base: Path | None, host: Host) -> SquadLocation:
    """Resolve the path of a registry entry. A folder wins over a repository of the same name.

    `base` is the project that lists `path`; None if that project is not on this machine.
    """
    where = _SQUAD_FOLDER.sub("", path.replace("\\", "/")) or "."
    if base is not None and (folder := existing_folder(where, base, host)):
        return folder
    if repository := github_repo(where, host):
        return repository
    raise BadInput(f"{path} is neither a folder on this machine nor a repository on GitHub.")


def locate_upstream(upstream: Upstream, root: Path, host: Host) -> SquadLocation:
    """Resolve an upstream to its folder, else to our clone of it, else to GitHub."""
    if upstream.type != "git":
        if folder := existing_folder(_SQUAD_FOLDER.sub("", upstream.source), root, host):
            return folder
        raise BadInput(f"{upstream.source} is not a folder on this machine.")
    if (clone := clone_path(upstream.name, root)).is_dir():
        return clone
    if repository := github_repo(upstream.source, host):
        return RemoteRepo(repository.name, upstream.ref)
    raise BadInput(f"{upstream.source} is not on GitHub. Fetch it with `squad upstream sync`.")


def clone_path(name: str, root: Path) -> Path:
    """Return where an upstream's clone belongs. Raises BadInput if the name is unsafe."""
    if not re.fullmatch(r"(?!\.+$)[A-Za-z0-9._-]+", name):
        raise BadInput(f"{name!r} cannot be a name in {UPSTREAMS.path}. Use letters, digits, ._-")
    return root / CLONES_FOLDER / name


def existing_folder(path: str, base: Path, host: Host) -> Path | None:
    """Resolve a path against `base` or the home directory, if there is a folder there."""
    folder = host.home / path[2:] if path.startswith("~/") else base / path
    with suppressed(OSError, because="a path that cannot be looked at is no folder"):
        return folder.resolve() if folder.is_dir() else None
    return None


def github_repo(address: str, host: Host) -> RemoteRepo | None:
    """Read `owner/name` or a URL as a repository, unless it is on a server that is not ours."""
    ours = {"github.com", "www.github.com", _hostname(host.env.get("GITHUB_SERVER_URL", ""))}
    name = _repo_name(address) if _hostname(address) in {*ours, None} else None
    return RemoteRepo(name) if name else None


def remote_repos(folder: Path) -> list[str]:
    """Read the repositories of a checkout's remotes. Starting git would be ten times slower."""
    config, urls = folder / ".git/config", []
    with suppressed(OSError, because="without remotes, the manifest is taken at its word"):
        urls = _REMOTE_URL.findall(config.read_text(errors="replace")) if config.is_file() else []
    return [name for url in urls if (name := _repo_name(url))]


def _repo_name(address: str) -> str | None:
    try:
        return parse_repo(address)
    except ValueError:
        return None


def _hostname(address: str) -> str | None:
    found = _HOST.match(address)
    return found[1].lower() if found else None
