"""Adds a peer to the registry."""

from pathlib import Path

from squad_fleet.core.errors import BadInput, Unfinished
from squad_fleet.core.host import Host
from squad_fleet.fleet.discovery.directory import SquadDirectory
from squad_fleet.fleet.discovery.finder import Discovery
from squad_fleet.fleet.discovery.lists import add_entry
from squad_fleet.fleet.discovery.places import locate
from squad_fleet.fleet.listings import REGISTRY, RegistryEntry


def add_peer(
    host: Host, root: Path, discovery: Discovery, name: str, typed: str, *, central: bool
) -> SquadDirectory:
    """The squads that the new entry leads to. Nothing is added if there are none."""
    if not name.strip():
        raise BadInput("The name is empty. Give the entry a name.")
    place = locate(typed.strip(), host.cwd, host)
    path = place.as_posix() if isinstance(place, Path) else place.name
    if central or RegistryEntry(typed).is_registry:
        path += f"/{REGISTRY.path}"
    found = discovery.behind(RegistryEntry(path, name.strip()))
    if found.problems and not found.squads:
        raise (BadInput if found.complete else Unfinished)(found.problems[0])
    add_entry(host, root, REGISTRY, {"name": name.strip(), "path": path}, "path")
    return found
