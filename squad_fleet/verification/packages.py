"""Turns package names from the model into commands that install those and run none of them."""

import re
import shlex
from collections.abc import Sequence
from typing import NamedTuple

from squad_fleet.core.errors import BadInput
from squad_fleet.core.files import Files
from squad_fleet.core.text import shorten
from squad_fleet.languages.language import searchable_text

MAX_PACKAGES = 20
_MAX_LOCK_BYTES = 20_000_000

_NAME = r"[A-Za-z0-9](?:[A-Za-z0-9._-]{0,98}[A-Za-z0-9])?"
_VERSION = r"[0-9][A-Za-z0-9.+-]{0,40}"
_ARCHIVE = re.compile(r"\.(?:whl|zip|tar|tgz|tbz|txz|tlz|gz|bz2|xz|lz|lzma)(?:$|[\[=<>~@])", re.I)


class PackageRegistry(NamedTuple):
    pattern: str
    example: str
    manifests: str
    locks: str
    command: str


_REGISTRIES = {
    "pypi": PackageRegistry(
        rf"({_NAME})(?:\[{_NAME}(?:,{_NAME})*\])?(?:[=>~]={_VERSION})?",
        "httpx==0.28.1",
        r"(?:pyproject\.toml|setup\.(?:py|cfg)|tox\.ini|Pipfile|requirements.*\.(?:txt|in))$",
        "uv.lock poetry.lock",
        # Wheels only, since building a source distribution runs its code.
        "{{ [ -e .venv/bin/python ] || python3 -m venv --system-site-packages .venv; }}"
        " && .venv/bin/python -I -m ensurepip"
        " && .venv/bin/python -I -m pip install --only-binary :all: -- {}",
    ),
    "npm": PackageRegistry(
        rf"((?:@{_NAME}/)?{_NAME})(?:@[~^]?{_VERSION})?",
        "ms@2.1.3",
        r"package\.json$",
        "package-lock.json pnpm-lock.yaml yarn.lock",
        # npm cannot work in the node_modules of pnpm.
        "if [ -d node_modules/.pnpm ]; then $(command -v pnpm || echo npx --yes pnpm)"
        " add --ignore-scripts --ignore-workspace-root-check -- {0}"
        "; else npm install --ignore-scripts --no-save --no-audit --no-fund -- {0}; fi",
    ),
    "go": PackageRegistry(
        rf"([a-z0-9-]+(?:\.[a-z0-9-]+)*\.[a-z]+(?:/{_NAME})+)(?:@v{_VERSION})?",
        "golang.org/x/text@v0.21.0",
        r"go\.mod$",
        "go.sum",
        # The proxy only: without it, Go would call the host that the name begins with.
        'proxy=$(go env GOPROXY) && GOPROXY="${{proxy%%[,|]*}}" go get {} && go mod download',
    ),
    "cargo": PackageRegistry(
        rf"([A-Za-z][A-Za-z0-9_-]{{0,63}})(?:@{_VERSION})?",
        "serde@1.0",
        r"Cargo\.toml$",
        "Cargo.lock",
        "cargo add -- {} && cargo fetch",
    ),
}


class Package(NamedTuple):
    registry: str
    name: str
    requirement: str
    """The name with its version, as the package manager takes it."""
    typed: str


def read_package(typed: str, registries: Sequence[str]) -> Package:
    """`typed` needs a prefix such as `npm:` only where the project has several registries."""
    shown = repr(shorten(typed, 80))
    prefix, _, rest = typed.strip().partition(":")
    if prefix in registries:
        registry, requirement = prefix, rest
    elif len(registries) == 1:
        registry, requirement = registries[0], typed.strip()
    elif registries:
        choices = " or ".join(f"{name}:" for name in registries)
        raise BadInput(f"{shown} names no registry. Begin it with {choices}")
    else:
        raise BadInput("This project uses no known package registry. Work with what is installed.")
    pattern, example, *_ = _REGISTRIES[registry]
    found = re.fullmatch(pattern, requirement)
    if not found or _ARCHIVE.search(requirement):
        raise BadInput(
            f"{shown} is not a package name. Give a name and at most a version, like {example}; "
            "addresses, paths and options are not installed."
        )
    return Package(registry, found[1], requirement, typed.strip())


def install_command(packages: Sequence[Package]) -> str:
    if len(packages) > MAX_PACKAGES:
        raise BadInput(f"A run may add at most {MAX_PACKAGES} packages. Work with fewer.")
    wanted: dict[str, list[str]] = {}
    for package in packages:
        wanted.setdefault(package.registry, []).append(package.requirement)
    return " && ".join(
        _REGISTRIES[registry].command.format(shlex.join(requirements))
        for registry, requirements in wanted.items()
    )


def is_declared(package: Package, files: Files) -> bool:
    """Whether anybody else who installs the project gets the package too."""
    manifests = (p for p in files.paths() if re.search(_REGISTRIES[package.registry].manifests, p))
    return any(_lists(searchable_text(files, path), package) for path in manifests)


def stale_locks(package: Package, files: Files) -> list[str]:
    locks = _REGISTRIES[package.registry].locks.split()
    texts = {path: searchable_text(files, path, _MAX_LOCK_BYTES) for path in locks}
    return [path for path, text in texts.items() if text and not _lists(text, package)]


def _lists(text: str, package: Package) -> bool:
    names = set(re.findall(r"@?[\w/.-]+", text.replace("node_modules/", "")))
    # A Go package is listed by the module that holds it.
    return any(f"{_plain(package.name)}/".startswith(f"{_plain(name)}/") for name in names)


def _plain(name: str) -> str:
    return re.sub(r"[._]", "-", name.lower())
