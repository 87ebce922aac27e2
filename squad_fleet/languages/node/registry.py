"""The npm registry, package.json, and how each manager adds a package without running it."""

import json
import re
from collections.abc import Sequence
from typing import Any

from squad_fleet.core.parsers import parse_json
from squad_fleet.languages.registry import (
    ARCHIVE,
    PACKAGE_NAME,
    PACKAGE_VERSION,
    VERSION_RANGE,
    DeclaredPackage,
    ManagerCommands,
    ManifestFormat,
    PackageRegistry,
)
from squad_fleet.languages.shell import ShellCall

_NAME = rf"(?:@{PACKAGE_NAME}/)?{PACKAGE_NAME}"
_VERSIONS = rf"{VERSION_RANGE}|[a-z]{{1,20}}|catalog:[\w-]{{0,50}}"
_PEER_OPTIONS = {"--legacy-peer-deps", "--force"}
_PRELUDE = "export COREPACK_ENABLE_AUTO_PIN=0 npm_config_ignore_scripts=true"
_YARN = """
export YARN_ENABLE_IMMUTABLE_INSTALLS=false
if [[ $(yarn --version) == 1.* ]]; then
  to_install="--ignore-scripts --ignore-engines --non-interactive"
  to_lock="$to_install --ignore-workspace-root-check"
else
  to_install=--mode=skip-build to_lock=--mode=update-lockfile
fi
"""
# Otherwise npm would declare a range, and might lock a later version than was asked for.
_NPM_ADD = """
[[ "$*" =~ @[0-9]+\\.[0-9]+\\.[0-9] ]] && options+=" --save-exact"
npm install $options --package-lock-only "$@"
"""


def _read_entry(name: str, versions: Any) -> DeclaredPackage:
    if not (isinstance(versions, str) and re.fullmatch(_NAME, name)):
        return DeclaredPackage(name, None)
    if re.fullmatch(rf"workspace:(?:{VERSION_RANGE})", versions):
        return DeclaredPackage(name, "")
    is_plain = re.fullmatch(_VERSIONS, versions) and not ARCHIVE.search(versions)
    return DeclaredPackage(name, f"{name}@{versions}" if is_plain else None)


def _as_json(data: dict[str, Any], like: str) -> str:
    indent = re.search(r'^[ \t]+(?=")', like, re.MULTILINE)
    return json.dumps(data, indent=indent[0] if indent else 2, ensure_ascii=False) + "\n"


def _npm_options(lock: str, calls: Sequence[ShellCall]) -> list[str]:
    options = ["--ignore-scripts", "--no-audit", "--no-fund"]
    options += sorted(_PEER_OPTIONS.intersection(word for call in calls for word in call.words))
    if version := re.search(r'"lockfileVersion": *(\d)', lock):
        options.append(f"--lockfile-version={version[1]}")
    if '"integrity"' in lock and '"resolved": "http' not in lock:
        options.append("--omit-lockfile-registry-resolved")
    return options


REGISTRY = PackageRegistry(
    name="npm",
    requirement=rf"({_NAME})(?:@[~^]?{PACKAGE_VERSION})?",
    example="ms@2.1.3",
    formats=[
        ManifestFormat(
            path=r"package\.json",
            tables=["dependencies", "devDependencies", "optionalDependencies", "peerDependencies"],
            read_entry=_read_entry,
            identity=["name", "version"],
            load=parse_json,
            dump=_as_json,
            is_plain_data=True,
            if_new="lock",
        )
    ],
    managers=[
        ManagerCommands(
            program="npm",
            manifest="package.json",
            lock_files=["npm-shrinkwrap.json", "package-lock.json"],
            prelude=_PRELUDE,
            options=_npm_options,
            add=_NPM_ADD,
            for_development="--save-dev",
            lock="npm install $options --package-lock-only",
            install="npm install $options",
            mirror_address=r'\n\s*"resolved": "\w+://{}[^"]*",',
        ),
        ManagerCommands(
            program="pnpm",
            manifest="package.json",
            lock_files=["pnpm-lock.yaml"],
            prelude=_PRELUDE,
            add="pnpm add --ignore-scripts --lockfile-only --config.catalog-mode=manual"
            ' --config.ignore-workspace-root-check=true "$@"',
            for_development="--save-dev",
            lock="pnpm install --ignore-scripts --no-frozen-lockfile --lockfile-only",
            install="pnpm install --ignore-scripts --no-frozen-lockfile",
        ),
        ManagerCommands(
            program="yarn",
            manifest="package.json",
            lock_files=["yarn.lock"],
            prelude=_PRELUDE + _YARN,
            add='yarn add $to_lock "$@"',
            for_development="--dev",
            lock="yarn install $to_lock",
            install="yarn install $to_install",
        ),
        ManagerCommands(
            program="bun",
            manifest="package.json",
            lock_files=["bun.lock", "bun.lockb"],
            prelude=_PRELUDE,
            add='bun add --ignore-scripts "$@"',
            for_development="--dev",
            lock="bun install --ignore-scripts",
            install="bun install --ignore-scripts",
            mirror_address=r'(?<=")\w+://{}[^"]*',
        ),
    ],
    mirror_variables=["NPM_CONFIG_REGISTRY", "npm_config_registry", "YARN_NPM_REGISTRY_SERVER"],
)
