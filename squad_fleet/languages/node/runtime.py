"""The choice of a Node: the one on PATH, another that is installed, or one to fetch."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from squad_fleet.core.log import suppressed
from squad_fleet.languages.language import Availability, HomeFolder, ToolNeeds
from squad_fleet.languages.node.manifest import package_json
from squad_fleet.languages.node.versions import Version, node_range, satisfies, version_in
from squad_fleet.languages.project import Project, table

VERSION_FOLDERS = [
    HomeFolder(".nvm/versions/node", {"NVM_DIR": "versions/node"}),
    HomeFolder(".local/share/fnm/node-versions", {"FNM_DIR": "node-versions"}),
    HomeFolder(".volta/tools/image/node", {"VOLTA_HOME": "tools/image/node"}),
    HomeFolder(".local/share/mise/installs/node", {"MISE_DATA_DIR": "installs/node"}),
]
OLDEST = 10
"""The oldest major version that can load our hook."""
CONSERVATIVE = 20
"""The last major version on which most old tools run: later ones load modules differently."""
WITH_OLDER_NODE = f"install_node {CONSERVATIVE} && "
"""The start of a set-up command that asks for that version."""
_USUAL = 22
_PREVIEW = re.compile(r"nightly|canary|rc|iojs|bun|deno")


class NodeChoice(NamedTuple):
    """Where the Node for some commands is. With neither field, it is the one on PATH."""

    installed: Path | None = None
    """The folder that holds its `bin`."""
    to_fetch: str = ""


def availability(tool: str, version: str, project: Project) -> Availability:
    """Rate a version of Node. Any version of a package manager is one small download."""
    if tool != "node":
        return Availability.DEFAULT
    ranges = [node_range(version)]
    if _PREVIEW.search(version) or not _release_for(ranges, _USUAL):
        return Availability.UNUSUAL
    choice = choose_node(ranges, project)
    if choice.to_fetch:
        return Availability.MISSING
    return Availability.INSTALLED if choice.installed else Availability.DEFAULT


def choose_node(ranges: Sequence[str], project: Project) -> NodeChoice:
    """Find a Node in all of the ranges. Of those that contradict each other, the first counts."""
    current = version_on_path(project)
    near = current[0] if current else _USUAL
    kept: list[str] = []
    for each in ranges:
        if _fits(current, [*kept, each]) or _release_for([*kept, each], near):
            kept.append(each)
    if _fits(current, kept) or (project.program("node") and not any(kept)):
        return NodeChoice()
    if fitting := [each for each in _installed(project) if _fits(each[0], kept)]:
        return NodeChoice(installed=max(fitting)[1])
    return NodeChoice(to_fetch=_release_for(kept, near))


def pinned_node(needs: ToolNeeds) -> str:
    """Read the range that CI asks for, or else the project's own files."""
    if pin := needs.pins.get("node"):
        return "" if _PREVIEW.search(pin) else node_range(pin)
    named = [(needs.project.at(""), needs.pins.get("node-file", ""))]
    usual = (".nvmrc", ".node-version", ".tool-versions", "mise.toml", "package.json")
    named += [(each, file) for each in needs.project.upward() for file in usual]
    pins = (_pin_in(each, each.path(file)) for each, file in named if file)
    return node_range(next(filter(None, pins), ""))


def supported_node(project: Project) -> str:
    """Read the range of `engines`."""
    ranges = (table(package_json(each), "engines").get("node") for each in project.upward())
    return str(next(filter(None, ranges), ""))


def home_on_path(project: Project) -> Path | None:
    """Find the installation of the Node on PATH, unless that is a version manager's shim."""
    program = project.program("node")
    home = program.resolve().parent.parent if program else None
    return home if home and (home / "include/node/node_version.h").is_file() else None


def version_on_path(project: Project) -> Version:
    """Read the version of the Node on PATH from its headers. It is empty if there are none."""
    with suppressed(OSError, because="set-up asks the program itself"):
        if home := home_on_path(project):
            header = (home / "include/node/node_version.h").read_text("latin-1")
            return tuple(map(int, re.findall(r"NODE_(?:MAJOR|MINOR|PATCH)_VERSION (\d+)", header)))
    return ()


def _pin_in(project: Project, path: str) -> str:
    if not project.at("").has(path):
        return ""
    if path.endswith("package.json"):
        package = package_json(project.at(path.rpartition("/")[0]))
        runtime = table(package, "devEngines", "runtime")
        pin = runtime.get("version") if runtime.get("name") == "node" else ""
        return str(table(package, "volta").get("node") or pin or "")
    is_list = path.endswith((".tool-versions", ".toml"))
    line = r"^node(?:js)?[ \t=\"']+([^\s\"']+)" if is_list else r"^[ \t]*([^#\s]+)"
    found = re.search(line, project.at("").text(path), re.MULTILINE)
    return found[1] if found else ""


def _fits(version: Version, ranges: Sequence[str]) -> bool:
    return bool(version) and all(satisfies(version, each) for each in ranges)


def _release_for(ranges: Sequence[str], near: int) -> str:
    """Name a major version whose last release fits, or else a release that a range names."""
    majors = sorted(range(OLDEST, 60), key=lambda major: (major % 2, abs(major - near)))
    options: dict[str, Version] = {str(major): (major, 999, 999) for major in majors}
    for exact in re.findall(r"\d+\.\d+(?:\.\d+)?", " ".join(ranges)):
        if version_in(exact)[0] >= OLDEST:
            options[exact] = (*version_in(exact), 999)[:3]
    return next((name for name, version in options.items() if _fits(version, ranges)), "")


def _installed(project: Project) -> Iterator[tuple[Version, Path]]:
    env = project.env
    folders = [Path(env["RUNNER_TOOL_CACHE"], "node")] if env.get("RUNNER_TOOL_CACHE") else []
    folders += [each.within(Path(env.get("HOME", "/")), env) for each in VERSION_FOLDERS]
    for folder in folders:
        with suppressed(OSError, because="what cannot be listed cannot be used"):
            for program in [*folder.glob("*/bin/node"), *folder.glob("*/*/bin/node")]:
                if len(version := version_in(program.relative_to(folder).parts[0])) == 3:
                    yield version, program.parent.parent
