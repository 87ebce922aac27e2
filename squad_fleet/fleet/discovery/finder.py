"""Where a listed squad is: in a folder on this machine, or in a repository on GitHub."""

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Protocol, TypeVar

from squad_fleet.core.errors import BadInput, SquadError
from squad_fleet.core.files import Files, Folder, read_text
from squad_fleet.core.host import Host
from squad_fleet.core.repos import owners, parse_repo, same_repo
from squad_fleet.fleet.discovery.directory import DiscoveredSquad, SquadDirectory
from squad_fleet.fleet.formats import (
    FLEET,
    MANIFEST,
    REGISTRY,
    UPSTREAMS,
    Contact,
    FileFormat,
    FleetChild,
    RegistryEntry,
    SquadManifest,
    Upstream,
)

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


# SEAM: Reads the manifest of every squad that a project's files or organisations lead to.
T = TypeVar("T")


@dataclass(frozen=True)
class RemoteFile:
    """A file in a repository, which goes by its present name. None if there is no such file."""

    repo: str
    text: str | SquadError | None


class ManifestSource(Protocol):
    def read(self, repositories: Sequence[RemoteRepo], path: str) -> list[RemoteFile]: ...

    def search(self, owner: str, path: str) -> list[RemoteFile]:
        """The file in each repository of `owner` that has it and is not archived."""


@dataclass(frozen=True)
class DiscoveryEntry:
    """An entry that should lead to a manifest."""

    source: str
    alias: str
    place: SquadLocation
    child: FleetChild | None = None


class Discovery:
    """`github` is only called if a source is on GitHub."""

    def __init__(
        self, host: Host, root: Path, files: Files, github: Callable[[], ManifestSource]
    ) -> None:
        self._host, self._root, self._files, self._github = host, root, files, github
        self._problems: list[str] = []
        self._complete = True

    def everywhere(self, orgs: Sequence[str] = ()) -> SquadDirectory:
        return self._directory(self._leads(), owners(orgs))

    def unread(self) -> tuple[SquadDirectory, list[DiscoveryEntry]]:
        """The squads on this machine, and the entries for those on GitHub, left unfollowed."""
        leads = self._leads()
        local = self._directory([lead for lead in leads if isinstance(lead.place, Path)])
        return local, [lead for lead in leads if not isinstance(lead.place, Path)]

    def children(self) -> SquadDirectory:
        return self._directory(list(self._children()))

    def at(self, source: str, place: SquadLocation) -> SquadDirectory:
        return self._directory([DiscoveryEntry(source, "", place)])

    def behind(self, peer: RegistryEntry) -> SquadDirectory:
        return self._directory(list(self._peers([peer], self._root, set())))

    def _directory(self, leads: list[DiscoveryEntry], orgs: Sequence[str] = ()) -> SquadDirectory:
        squads = self._follow(leads) + [squad for org in orgs for squad in self._search(org)]
        found = SquadDirectory.of(squads, self._problems, self._complete)
        self._problems, self._complete = [], True
        return found

    def _leads(self) -> list[DiscoveryEntry]:
        peers = self._peers(self._own(REGISTRY) or [], self._root, {self._root})
        return [*self._upstreams(), *peers, *self._children()]

    def _upstreams(self) -> Iterator[DiscoveryEntry]:
        for upstream in self._own(UPSTREAMS) or []:
            with self._noting(f"upstream {upstream.name}"):
                if upstream.type != "export":
                    place = locate_upstream(upstream, self._root, self._host)
                    yield DiscoveryEntry("upstream", upstream.name, place)

    def _peers(
        self, peers: list[RegistryEntry], base: Path | None, seen: set[SquadLocation]
    ) -> Iterator[DiscoveryEntry]:
        for peer in peers:
            with self._noting(f"registry entry {peer.name or peer.path}"):
                place = locate(peer.path, base, self._host)
                if not peer.is_registry:
                    yield DiscoveryEntry("registry", peer.name, place)
                elif place not in seen:
                    seen.add(place)
                    folder = place if isinstance(place, Path) else None
                    yield from self._peers(self._central(place), folder, seen)

    def _central(self, place: SquadLocation) -> list[RegistryEntry]:
        if isinstance(place, Path):
            text = read_text(Folder(place), REGISTRY.path)
        else:
            text = _text(self._fetch([place], REGISTRY.path)[place])
        if text is None:
            raise BadInput(f"{place} has no {REGISTRY.path}.")
        peers, problems = REGISTRY.salvage(text, f"{place}/{REGISTRY.path}")
        self._problems += problems
        return peers

    def _children(self) -> Iterator[DiscoveryEntry]:
        for child in fleet.children if (fleet := self._own(FLEET)) else []:
            yield DiscoveryEntry("fleet", child.name, RemoteRepo(child.repo), child)

    def _own(self, listing: FileFormat[T]) -> T | None:
        try:
            if not (text := read_text(self._files, listing.path) or "").strip():
                return None
            entries, problems = listing.salvage(text)
        except BadInput as error:
            self._problems.append(str(error))
            self._complete = False
            return None
        self._problems += problems
        return entries

    def _follow(self, leads: list[DiscoveryEntry]) -> list[DiscoveredSquad]:
        remote = {lead.place: None for lead in leads if isinstance(lead.place, RemoteRepo)}
        published = self._fetch(list(remote), MANIFEST.path)
        squads = []
        for lead in leads:
            with self._noting(f"{lead.source} {lead.alias}".strip()):
                if isinstance(lead.place, Path):
                    squad = _in_folder(lead.source, lead.place)
                else:
                    found = published[lead.place]
                    if lead.child and _is_unknown(found):  # our own list is all that we have
                        squads.append(replace(_as_listed(lead.child, found.repo), is_copy=True))
                    squad = _in_repository(lead.source, found, lead.child)
                squads.append(replace(squad, aliases=(lead.alias,)))
        return squads

    def _fetch(self, places: list[RemoteRepo], path: str) -> dict[RemoteRepo, RemoteFile]:
        try:
            found = self._github().read(places, path) if places else []
        except SquadError as error:  # even a missing token says nothing about the entries
            found = [RemoteFile(place.name, SquadError(error)) for place in places]
        return dict(zip(places, found, strict=True))

    def _search(self, org: str) -> list[DiscoveredSquad]:
        squads = []
        with self._noting(f"org {org}", missing_is_known=False):
            for published in self._github().search(org, MANIFEST.path):
                with self._noting(f"org {org}"):
                    squads.append(_in_repository("org", published))
        return squads

    @contextmanager
    def _noting(self, entry: str, *, missing_is_known: bool = True) -> Iterator[None]:
        """A fault in an entry is a known fact; any other failure leaves the result incomplete."""
        try:
            yield
        except SquadError as error:
            self._problems.append(f"{entry}: {error}")
            self._complete &= isinstance(error, BadInput) and missing_is_known


def _in_folder(source: str, folder: Path) -> DiscoveredSquad:
    if (text := read_text(Folder(folder), MANIFEST.path)) is None:
        raise BadInput(f"{folder} has no {MANIFEST.path}.")
    manifest = MANIFEST.parse(text, f"{folder}/{MANIFEST.path}")
    remotes = _remote_repos(folder)
    named = [remote for remote in remotes if same_repo(remote, manifest.contact.repo)]
    return DiscoveredSquad(manifest, source, next(iter(named + remotes), None), is_copy=True)


def _in_repository(
    source: str, published: RemoteFile, child: FleetChild | None = None
) -> DiscoveredSquad:
    repo = published.repo
    if (text := _text(published)) is not None:
        return DiscoveredSquad(MANIFEST.parse(text, f"{repo}/{MANIFEST.path}"), source, repo)
    if child is None:
        raise BadInput(f"{repo} has no {MANIFEST.path}.")
    return _as_listed(child, repo)


def _as_listed(child: FleetChild, repo: str) -> DiscoveredSquad:
    manifest = SquadManifest(
        child.name, child.capabilities, Contact(repo, child.labels), ["issues"]
    )
    return DiscoveredSquad(manifest, "fleet", repo)


def _is_unknown(published: RemoteFile) -> bool:
    return isinstance(published.text, SquadError) and not isinstance(published.text, BadInput)


def _text(published: RemoteFile) -> str | None:
    if isinstance(published.text, SquadError):
        raise published.text
    return published.text
