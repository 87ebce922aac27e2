"""The Go module proxy, go.mod, and how `go get` adds a module."""

import re
from typing import Any

from squad_fleet.languages.registry import (
    PACKAGE_NAME,
    PACKAGE_VERSION,
    DeclaredPackage,
    ManagerCommands,
    ManifestFormat,
    PackageRegistry,
)

_MODULE = rf"[a-z0-9-]+(?:\.[a-z0-9-]+)*\.[a-z]+(?:/{PACKAGE_NAME})*"
_REQUIRE = re.compile(r"^require\b[ \t]*(\([^)]*\)|.*)", re.MULTILINE)
_GET = '[ $# = 0 ] || go get "$@"'
# Nothing imports the package yet, so `go get` takes its module for an indirect one.
_ADD = """
go get "$@" || exit
for package; do
  module=$(go list -f '{{.Module.Path}}@{{.Module.Version}}' "${package%@*}") || continue
  go mod edit "-droprequire=${module%@*}" && go mod edit "-require=$module" || exit
done
"""


def _read_entry(module: str, version: Any) -> DeclaredPackage:
    is_plain = re.fullmatch(_MODULE, module) and re.fullmatch(r"v\d[\w.+-]{0,80}", version)
    return DeclaredPackage(module, f"{module}@{version}" if is_plain else None)


def _load(text: str, _: str) -> dict[str, Any]:
    required = "\n".join(_REQUIRE.findall(re.sub("//.*", "", text)))
    return {"require": dict(re.findall(r"([^\s(]+)[ \t]+([^\s)]+)", required))}


def _dump(data: dict[str, Any], like: str) -> str:
    lines = [f"require {module} {at}\n" for module, at in data.get("require", {}).items()]
    return "".join([_REQUIRE.sub("", re.sub(r"\s//.*", "", like)), "\n", *lines])


REGISTRY = PackageRegistry(
    name="go",
    requirement=rf"((?=.*/){_MODULE})(?:@v{PACKAGE_VERSION})?",
    example="golang.org/x/text@v0.21.0",
    formats=[
        ManifestFormat(
            path=r"go\.mod", tables=["require"], read_entry=_read_entry, load=_load, dump=_dump
        )
    ],
    managers=[
        ManagerCommands(
            program="go",
            manifest="go.mod",
            lock_files=["go.sum"],
            creates_lock=True,
            # The proxy only: without it, Go would call the host that the name begins with.
            prelude='proxy=$(go env GOPROXY) || exit; export GOPROXY="${proxy%%[,|]*}"',
            add=_ADD,
            lock=_GET,
            install=f"{_GET} && go mod download",
        )
    ],
)
