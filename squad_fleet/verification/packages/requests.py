"""The validation of what the Developer asks for."""

import posixpath
import re
from collections.abc import Sequence
from typing import NamedTuple

from squad_fleet.core.errors import BadInput
from squad_fleet.core.files import Files
from squad_fleet.core.text import shorten
from squad_fleet.languages.catalog import LANGUAGES
from squad_fleet.languages.registry import ARCHIVE, PackageRegistry

REGISTRIES = {registry.name: registry for each in LANGUAGES if (registry := each.registry)}
_FOLDERS_SHOWN = 20


class PackageRequest(NamedTuple):
    """A validated request for one package."""

    registry: str
    name: str
    requirement: str
    """The name with its version, as the package manager takes it."""
    folder: str = ""
    """The project or the workspace member that it is for."""


def read_request(typed: str, registries: Sequence[str]) -> PackageRequest:
    """Validate a request, or raise BadInput that tells the model how to write it.

    `typed` needs a prefix such as `npm:` only where the project has several registries.
    """
    shown = repr(shorten(typed, 80))
    prefix, _, rest = typed.strip().partition(":")
    if prefix in registries:
        registry, requirement = REGISTRIES[prefix], rest
    elif len(registries) == 1:
        registry, requirement = REGISTRIES[registries[0]], typed.strip()
    elif registries:
        choices = " or ".join(f"{name}:" for name in registries)
        raise BadInput(f"{shown} names no registry. Begin it with {choices}")
    else:
        raise BadInput("This project uses no known package registry. Work with what is installed.")
    found = re.fullmatch(registry.requirement, requirement)
    if not found or ARCHIVE.search(requirement):
        raise BadInput(
            f"{shown} is not a package name. Give a name and at most a version, "
            f"like {registry.example}; addresses, paths and options are not installed."
        )
    return PackageRequest(registry.name, found[1], requirement)


def project_folder(
    registry: PackageRegistry, files: Files, named: str | None, tested: Sequence[str]
) -> str:
    """Return the folder that a request is for: the `named` one, or else the only obvious one."""
    folders = {posixpath.dirname(path) for path in files.paths() if registry.format_of(path)}
    if named is None:
        likely = [""] if "" in folders or not folders else [*folders.intersection(tested)]
    else:
        likely = [*(folders or {""}).intersection([posixpath.normpath(f"/{named}").lstrip("/")])]
    if len(likely) != 1:
        listed = ", ".join(folder or "." for folder in sorted(folders or [""])[:_FOLDERS_SHOWN])
        raise BadInput(f"Set `folder` to the project that needs the package: {listed}")
    return likely[0]


def normalized(name: str) -> str:
    """Spell a package's name so that its variants are equal."""
    return re.sub(r"[._]", "-", name.lower())


def mentions(text: str, name: str) -> bool:
    """Tell whether a manifest or a lock file names a package, or the Go module that holds it."""
    parts = normalized(name).split("/")
    holders = ("/".join(parts[:end]) for end in range(min(2, len(parts)), len(parts) + 1))
    pattern = rf"(?<![\w-])(?:{'|'.join(map(re.escape, holders))})(?![\w-])"
    return bool(re.search(pattern, normalized(text)))
