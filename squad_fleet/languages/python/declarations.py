"""The files in which a Python project declares its dependencies, read as data."""

import ast
import configparser
import re
from collections import Counter
from typing import Any

from packaging.requirements import InvalidRequirement, Requirement

from squad_fleet.core.errors import BadInput
from squad_fleet.core.parsers import parse_toml
from squad_fleet.languages.registry import (
    ARCHIVE,
    PACKAGE_NAME,
    PACKAGE_VERSION,
    DeclaredPackage,
    ManifestFormat,
)

_PLAIN_KEYS = {"version", "extras", "markers", "python", "platform", "optional"}
_SETUP_KEYS = ("install_requires", "tests_require", "extras_require")
_LOCKED_IN_TOML = re.compile(rf'\nname = "({PACKAGE_NAME})"\nversion = "({PACKAGE_VERSION})"')
_LOCKED_IN_JSON = re.compile(rf'"({PACKAGE_NAME})": \{{[^{{}}]*"version": "==({PACKAGE_VERSION})"')
_OTHER_FILE = re.compile(r"(?:-[rc]|--(?:requirement|constraint|hash))|-e ?\.(?:\[|$)")


def locked_versions(text: str) -> set[str]:
    """Read the packages of which a lock file has one version, each as `name==version`."""
    listed = [*_LOCKED_IN_TOML.findall(text), *_LOCKED_IN_JSON.findall(text)]
    versions = Counter(name for name, _ in set(listed))
    pins = (f"{name}=={version}" for name, version in listed if versions[name] == 1)
    return {pin for pin in pins if _from_text(pin).requirement}


def _read_entry(key: str, value: Any) -> DeclaredPackage:
    if key:
        return _from_table(key, value if isinstance(value, dict) else {"version": value})
    if isinstance(value, dict) and set(value) == {"include-group"}:
        return DeclaredPackage("", "")
    return _from_text(str(value))


def _from_text(text: str) -> DeclaredPackage:
    try:
        found = Requirement(text)
    except (InvalidRequirement, RecursionError):
        return DeclaredPackage(text, None)
    is_plain = not (found.url or ARCHIVE.search(text)) and re.fullmatch(r"[^/\\$\n#]+", text)
    return DeclaredPackage(found.name, str(found) if is_plain else None)


def _from_table(name: str, entry: dict[str, Any]) -> DeclaredPackage:
    """Read an entry in the notation of Poetry or Pipenv."""
    version, extras = entry.get("version"), entry.get("extras", [])
    if not (isinstance(version, str) and isinstance(extras, list) and set(entry) <= _PLAIN_KEYS):
        return DeclaredPackage(name, None)
    if name == "python":
        return DeclaredPackage(name, "")
    versions = ",".join(_specifier(part.strip()) for part in version.split(",") if part != "*")
    marker = f"; {entry['markers']}" if "markers" in entry else ""
    found = _from_text(f"{name}[{','.join(map(str, extras))}]{versions}{marker}")
    return found if found.name == name else DeclaredPackage(name, None)


def _specifier(version: str) -> str:
    """Spell Poetry's `^1.2`, `~1.2` and `1.2` as pip takes them."""
    if found := re.fullmatch(r"\^((0\.)*\d+)[\w.]*|~(\d+(?:\.\d+)?)[\w.]*", version):
        return f">={version[1:]},=={found[1] or found[3]}.*"
    return f"=={version}" if version[:1].isdigit() else version


def _load_requirements(text: str, _: str) -> dict[str, list[str]]:
    lines = (re.sub(r"(?:^|\s)(?:#|--hash|\\$).*", "", line).strip() for line in text.splitlines())
    return {"listed": [line for line in lines if line and not _OTHER_FILE.match(line)]}


def _load_ini(text: str, path: str) -> dict[str, list[str]]:
    parser = configparser.ConfigParser(interpolation=None, strict=False)
    try:
        parser.read_string(text)
    except configparser.Error as error:
        raise BadInput(f"{path} is not valid.") from error
    values = (
        value
        for section in parser.sections()
        for key, value in parser[section].items()
        if key in _SETUP_KEYS
        or section == "options.extras_require"
        or (section, key) == ("testenv", "deps")
    )
    # A line with a factor or a substitution is only for some of tox's environments.
    return _load_requirements(re.sub(r"(?m)^.*(?:: |\{).*", "", "\n".join(values)), path)


def _load_setup(text: str, path: str) -> dict[str, list[str]]:
    """Read the lists that setup.py spells out, in its call or in a variable that the call names."""
    try:
        nodes = list(ast.walk(ast.parse(text)))
    except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
        raise BadInput(f"{path} is not valid.") from error
    given = [n.value for n in nodes if isinstance(n, ast.keyword) and n.arg in _SETUP_KEYS]
    names = {n.id for value in given for n in ast.walk(value) if isinstance(n, ast.Name)}
    assigned = (n for n in nodes if isinstance(n, ast.Assign))
    given += [n.value for n in assigned if getattr(n.targets[0], "id", "") in names]
    lists = (n for value in given for n in ast.walk(value) if isinstance(n, ast.List | ast.Tuple))
    return {
        "listed": [str(n.value) for it in lists for n in it.elts if isinstance(n, ast.Constant)]
    }


FORMATS = [
    ManifestFormat(
        path=r"pyproject\.toml",
        # No entry of `sources` is plain, so a package that has one is never taken from PyPI.
        tables="""
            project.dependencies project.optional-dependencies.* dependency-groups.*
            tool.poetry.dependencies tool.poetry.dev-dependencies tool.poetry.group.*.dependencies
            tool.uv.dev-dependencies tool.uv.sources tool.pdm.dev-dependencies.*
            tool.hatch.envs.*.dependencies tool.hatch.envs.*.extra-dependencies
        """.split(),
        read_entry=_read_entry,
        identity=["project.version"],
        load=parse_toml,
        if_new="install",
    ),
    ManifestFormat(
        path="Pipfile",
        tables=["packages", "dev-packages"],
        read_entry=_read_entry,
        if_new="install",
    ),
    *(
        ManifestFormat(
            path=path,
            tables=["listed"],
            read_entry=_read_entry,
            load=load,
            dump=None,
            if_new="install",
        )
        for path, load in {
            r"(?<!doc/)(?<!docs/)(?!.*doc)[^/]*requirements[^/]*(?:/[^/]+)?\.(?:txt|in)": (
                _load_requirements
            ),
            r"setup\.cfg|tox\.ini": _load_ini,
            r"setup\.py": _load_setup,
        }.items()
    ),
]
