"""What package.json says: a package's scripts, and the members of its workspace."""

import posixpath
import re
from graphlib import CycleError, TopologicalSorter
from typing import Any

from squad_fleet.core.errors import BadInput
from squad_fleet.core.files import Files
from squad_fleet.core.log import suppressed
from squad_fleet.core.parsers import parse_yaml
from squad_fleet.languages.project import Project, manifest_or_empty, once_per_project, table

_MAX_MEMBERS = 200


@once_per_project
def package_json(project: Project) -> dict[str, Any]:
    """Read the folder's package.json. A broken one is empty."""
    return manifest_or_empty(project.files, project.path("package.json"))


@once_per_project
def scripts(project: Project) -> dict[str, str]:
    """Read the package's scripts, without the placeholder that `npm init` writes."""
    named = table(package_json(project), "scripts").items()
    texts = {name: text.strip() for name, text in named if isinstance(text, str)}
    return {name: text for name, text in texts.items() if text and "no test specified" not in text}


def dependencies(project: Project) -> set[str]:
    """Name the packages that installing this one brings."""
    package = package_json(project)
    kinds = ("dependencies", "devDependencies", "optionalDependencies")
    return {name for kind in kinds for name in table(package, kind)}


def nearest_package(project: Project) -> Project:
    """Find the package that a manager started in this folder works on."""
    return next((each for each in project.upward() if each.has("package.json")), project)


@once_per_project
def members(project: Project) -> list[Project]:
    """List the packages of the workspace whose top this is, each after those that it needs."""
    globs = _member_globs(project)
    manifests = (path for path in project.paths if globs and path.endswith("/package.json"))
    folders = [
        folder
        for folder in sorted(map(posixpath.dirname, manifests))
        if any(matches(glob, folder) for glob in globs)
        and not any(matches(glob[1:], folder) for glob in globs if glob.startswith("!"))
    ]
    found = [project.at(project.path(folder)) for folder in folders[:_MAX_MEMBERS]]
    places = {str(package_json(each).get("name")): index for index, each in enumerate(found)}
    needs = {
        index: sorted(places[name] for name in dependencies(each) if name in places)
        for index, each in enumerate(found)
    }
    with suppressed(CycleError, because="packages that need each other have no right order"):
        return [found[index] for index in TopologicalSorter(needs).static_order()]
    return found


def matches(glob: str, name: str, separator: str = "/") -> bool:
    """Match a glob in which only `**` spans the separator."""
    wildcards = {"**": ".*", "*": f"[^{separator}]*"}
    parts = re.split(r"(\*\*?)\**", glob.removeprefix("./").rstrip("/"), maxsplit=4)
    return bool(re.fullmatch("".join(wildcards.get(p) or re.escape(p) for p in parts), name))


def runner_settings(files: Files, path: str) -> dict[str, object]:
    """Read the runners' settings from package.json, and every script that a test script reaches."""
    package = manifest_or_empty(files, path)
    named = table(package, "scripts")
    reached = {"pretest", "test", "posttest"}
    for _ in named:
        called = re.findall(r"[\w:-]+", " ".join(str(named.get(name)) for name in reached))
        reached |= set(called) & set(named)
    settings = {f"scripts.{name}": named.get(name) for name in reached}
    settings |= {key: package.get(key) for key in ("jest", "mocha", "ava", "tap")}
    return {key: value for key, value in settings.items() if value}


def _member_globs(project: Project) -> list[str]:
    listed = package_json(project).get("workspaces")
    with suppressed(BadInput, because="the install will show a broken file"):
        if project.has("pnpm-workspace.yaml"):
            listed = parse_yaml(project.text("pnpm-workspace.yaml"), "pnpm-workspace.yaml")
        elif project.has("lerna.json") and not listed:
            listed = project.manifest("lerna.json")
    globs = listed.get("packages") if isinstance(listed, dict) else listed
    return list(map(str, globs)) if isinstance(globs, list) else []
