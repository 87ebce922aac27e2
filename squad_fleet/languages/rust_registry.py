"""The registry of crates, Cargo.toml, and how Cargo adds a crate."""

import re
from typing import Any

from squad_fleet.languages.registry import (
    PACKAGE_VERSION,
    VERSION_RANGE,
    DeclaredPackage,
    ManagerCommands,
    ManifestFormat,
    PackageRegistry,
)

_CRATE = r"[A-Za-z][A-Za-z0-9_-]{0,63}"
_PLAIN_KEYS = {"version", "features", "default-features", "optional", "workspace"}
_KINDS = ("dependencies", "dev-dependencies", "build-dependencies")


def _read_entry(name: str, value: Any) -> DeclaredPackage:
    entry = value if isinstance(value, dict) else {"version": value}
    version = str(entry.get("version", ""))
    if not (re.fullmatch(_CRATE, name) and re.fullmatch(VERSION_RANGE, version)):
        return DeclaredPackage(name, None)
    requirement = version and f"{name}@{version}"
    return DeclaredPackage(name, requirement if set(entry) <= _PLAIN_KEYS else None)


REGISTRY = PackageRegistry(
    name="cargo",
    requirement=rf"({_CRATE})(?:@{PACKAGE_VERSION})?",
    example="serde@1.0",
    formats=[
        ManifestFormat(
            path=r"Cargo\.toml",
            tables=[*_KINDS, *(f"target.*.{kind}" for kind in _KINDS), "workspace.dependencies"],
            read_entry=_read_entry,
            identity=["package.version"],
        )
    ],
    managers=[
        ManagerCommands(
            program="cargo",
            manifest="Cargo.toml",
            lock_files=["Cargo.lock"],
            add='cargo add "$@" && cargo fetch',
            for_development="--dev",
            lock="cargo fetch",
            install="cargo fetch",
        )
    ],
)
