"""Where a listed squad is: in a folder on this machine, or in a repository on GitHub."""

import re
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from squad_fleet.core.errors import BadInput
from squad_fleet.core.host import Host
from squad_fleet.core.repos import parse_repo
from squad_fleet.fleet.listings import UPSTREAMS, Upstream

CLONES = ".squad/_upstream_repos"

_SQUAD_FOLDER = re.compile(
    r"(?:^|/)(?:(?:blob|tree)/[^/]+/)?"
    r"(?:\.squad(?:/(?:manifest|squad-registry)\.json)?|squad-registry\.json)/?$"
)
_HOST = re.compile(r"(?:\w+://(?:[^/@]*@)?|[\w.-]+@|(?=[\w-]+\.[\w.-]+/.+/))([^/:]+)")
_REMOTE_URL = re.compile(r"^[ \t]*url[ \t]*=[ \t]*(\S*[:@]\S+)", re.MULTILINE)


@dataclass(frozen=True)
class RemoteRepo:
    name: str
    ref: str = ""

    def __str__(self) -> str:
        return self.name


SquadLocation = Path | RemoteRepo


def locate(path: str, base: Path | None, host: Host) -> SquadLocation:
    """`base` is the project that lists `path`; None if that project is not on this machine."""
    where = _SQUAD_FOLDER.sub("", path.replace("\\", "/")) or "."
    if base is not None and (folder := existing_folder(where, base, host)):
        return folder
    if repository := github_repo(where, host):
        return repository
    raise BadInput(f"{path} is neither a folder on this machine nor a repository on GitHub.")


def locate_upstream(upstream: Upstream, root: Path, host: Host) -> SquadLocation:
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
    if not re.fullmatch(r"(?!\.+$)[A-Za-z0-9._-]+", name):
        raise BadInput(f"{name!r} cannot be a name in {UPSTREAMS.path}. Use letters, digits, ._-")
    return root / CLONES / name


def existing_folder(path: str, base: Path, host: Host) -> Path | None:
    folder = host.home / path[2:] if path.startswith("~/") else base / path
    with suppress(OSError):
        return folder.resolve() if folder.is_dir() else None
    return None


def github_repo(address: str, host: Host) -> RemoteRepo | None:
    ours = {"github.com", "www.github.com", _hostname(host.env.get("GITHUB_SERVER_URL", ""))}
    if _hostname(address) in {*ours, None}:
        with suppress(ValueError):
            return RemoteRepo(parse_repo(address))
    return None


def _remote_repos(folder: Path) -> list[str]:
    """The repositories of the folder's remotes. Starting git for each would be ten times slower."""
    repos = []
    with suppress(OSError):
        for url in _REMOTE_URL.findall((folder / ".git/config").read_text(errors="replace")):
            with suppress(ValueError):
                repos.append(parse_repo(url))
    return repos


def _hostname(address: str) -> str | None:
    found = _HOST.match(address)
    return found[1].lower() if found else None
