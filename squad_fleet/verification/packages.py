"""Packages that the Developer asks for: validated, installed without being run, and declared."""

import re
import shlex
from collections.abc import Sequence
from typing import NamedTuple

from squad_fleet.core.errors import BadInput
from squad_fleet.core.files import Files
from squad_fleet.core.text import shorten
from squad_fleet.languages.catalog import ALL, LANGUAGES
from squad_fleet.languages.project import searchable_text

MAX_PACKAGES = 20
_MAX_LOCK_BYTES = 20_000_000
_ARCHIVE = re.compile(r"\.(?:whl|zip|tar|tgz|tbz|txz|tlz|gz|bz2|xz|lz|lzma)(?:$|[\[=<>~@])", re.I)
_REGISTRIES = {registry.name: registry for language in LANGUAGES if (registry := language.registry)}


class Package(NamedTuple):
    """A validated request for one package."""

    registry: str
    name: str
    requirement: str
    """The name with its version, as the package manager takes it."""
    typed: str
    """The request as the Developer wrote it."""


def read_package(typed: str, registries: Sequence[str]) -> Package:
    """Validate a request, or raise BadInput that tells the model how to write it.

    `typed` needs a prefix such as `npm:` only where the project has several registries.
    """
    shown = repr(shorten(typed, 80))
    prefix, _, rest = typed.strip().partition(":")
    if prefix in registries:
        registry, requirement = _REGISTRIES[prefix], rest
    elif len(registries) == 1:
        registry, requirement = _REGISTRIES[registries[0]], typed.strip()
    elif registries:
        choices = " or ".join(f"{name}:" for name in registries)
        raise BadInput(f"{shown} names no registry. Begin it with {choices}")
    else:
        raise BadInput("This project uses no known package registry. Work with what is installed.")
    found = re.fullmatch(registry.requirement, requirement)
    if not found or _ARCHIVE.search(requirement):
        raise BadInput(
            f"{shown} is not a package name. Give a name and at most a version, "
            f"like {registry.example}; addresses, paths and options are not installed."
        )
    return Package(registry.name, found[1], requirement, typed.strip())


def install_command(packages: Sequence[Package]) -> str:
    """Build the shell command that installs these packages and runs none of their code."""
    if len(packages) > MAX_PACKAGES:
        raise BadInput(f"A run may add at most {MAX_PACKAGES} packages. Work with fewer.")
    wanted: dict[str, list[str]] = {}
    for package in packages:
        wanted.setdefault(package.registry, []).append(package.requirement)
    return " && ".join(
        _REGISTRIES[registry].install.format(shlex.join(requirements))
        for registry, requirements in wanted.items()
    )


def is_declared(package: Package, files: Files) -> bool:
    """Tell whether a manifest names the package, so that others who install get it too."""
    manifests = (p for p in files.paths() if re.search(_REGISTRIES[package.registry].manifests, p))
    return any(_lists(searchable_text(files, path), package) for path in manifests)


def stale_locks(package: Package, files: Files) -> list[str]:
    """List the project's lock files that lack the package."""
    locks = _REGISTRIES[package.registry].lock_files
    texts = {path: searchable_text(files, path, _MAX_LOCK_BYTES) for path in locks}
    return [path for path, text in texts.items() if text and not _lists(text, package)]


def _lists(text: str, package: Package) -> bool:
    for folder in ALL.dependency_folders:  # a lock file may list a package by its path
        text = text.replace(f"{folder}/", "")
    names = set(re.findall(r"@?[\w/.-]+", text))
    # A Go package is listed by the module that holds it.
    wanted = f"{_normalized(package.name)}/"
    return any(wanted.startswith(f"{_normalized(name)}/") for name in names)


def _normalized(name: str) -> str:
    return re.sub(r"[._]", "-", name.lower())
