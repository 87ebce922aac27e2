"""Reads which containers `docker compose up` would start."""

import posixpath
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from squad_fleet.core.files import Files, read_text
from squad_fleet.core.parsers import parse_yaml

_USUAL_FILES = [
    f"{name}{part}.{suffix}"
    for part in ("", ".override")
    for name in ("docker-compose", "compose")
    for suffix in ("yml", "yaml")
]
_VARIABLE = re.compile(r"\$\{(\w+)(?::?-([^}]*)|:?\?[^}]*)?\}|\$(\w+)")


@dataclass(frozen=True)
class Container:
    """A container that CI starts."""

    name: str
    image: str
    env: Mapping[str, object]
    ports: Sequence[object]
    command: Sequence[str]


def compose_containers(
    files: Files, folder: str, named_files: Sequence[str], words: Sequence[str]
) -> list[Container]:
    """List the services among `words`, or else all, with those that they depend on.

    Raises BadInput if a file is broken.
    """
    paths = [_inside(folder, name) for name in named_files or _USUAL_FILES]
    folder = posixpath.dirname(paths[0])
    variables, services = _env_files(files, folder, [".env"]), dict[str, dict[str, Any]]()
    for path in paths:
        document = _filled(parse_yaml(read_text(files, path) or "", path), variables)
        for name, service in _mapping(_mapping(document).get("services")).items():
            earlier, later = services.get(name, {}), _mapping(service)
            env = _mapping(earlier.get("environment")) | _mapping(later.get("environment"))
            services[name] = earlier | later | {"environment": env}
    wanted = [word for word in words if word in services]
    wanted = wanted or [name for name, service in services.items() if "profiles" not in service]
    unseen = services.keys() - wanted
    for name in wanted:  # grows by what each depends on
        wanted += [other for other in _mapping(services[name].get("depends_on")) if other in unseen]
        unseen -= _mapping(services[name].get("depends_on")).keys()
    return [_container(name, services[name], files, folder) for name in wanted]


def _container(name: str, service: Mapping[str, Any], files: Files, folder: str) -> Container:
    env = _env_files(files, folder, _list(service.get("env_file"))) | service["environment"]
    ports = [
        f"{port.get('published')}:{port.get('target')}" if isinstance(port, dict) else port
        for port in _list(service.get("ports"))
    ]
    command = " ".join(map(str, _list(service.get("command")))).split()
    return Container(name, str(service.get("image")), env, ports, command)


def _env_files(files: Files, folder: str, names: Iterable[object]) -> dict[str, str]:
    text = "\n".join(read_text(files, _inside(folder, str(name))) or "" for name in names)
    lines = re.findall(r"(?m)^(?:export )?(\w+)=(.*)", text)
    return {name: value.partition(" #")[0].strip().strip("\"'") for name, value in lines}


def _filled(value: object, variables: Mapping[str, str]) -> object:
    """Replace each variable in a document's text with its value, or else its default."""
    if isinstance(value, dict):
        return {key: _filled(entry, variables) for key, entry in value.items()}
    if isinstance(value, list):
        return [_filled(entry, variables) for entry in value]
    if isinstance(value, str):
        return _VARIABLE.sub(lambda use: variables.get(use[1] or use[3]) or use[2] or "", value)
    return value


def _inside(folder: str, name: str) -> str:
    return posixpath.normpath(posixpath.join(folder, name))


def _mapping(value: object) -> dict[str, Any]:
    """Read a mapping, which may also be written as a list of `name=value`."""
    if isinstance(value, dict):
        return {str(key): entry for key, entry in value.items()}
    return dict(str(entry).partition("=")[::2] for entry in _list(value))


def _list(value: object) -> list[Any]:
    return value if isinstance(value, list) else [value] if value else []
