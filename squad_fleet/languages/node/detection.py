"""The ways to test a package, going by package.json and the lock file."""

import re
import shlex
from collections.abc import Sequence

from squad_fleet.core.errors import BadInput
from squad_fleet.core.log import suppressed
from squad_fleet.languages.language import LanguageCommands
from squad_fleet.languages.node.managers import PackageManager, manager_of
from squad_fleet.languages.node.manifest import dependencies, members, package_json, scripts
from squad_fleet.languages.node.programs import CHECKS, IGNORED, INSTALLS, TESTS, is_call
from squad_fleet.languages.node.runtime import WITH_OLDER_NODE
from squad_fleet.languages.node.tasks import reached, with_pre_and_post
from squad_fleet.languages.project import Project
from squad_fleet.languages.shell import statements

_TEST_SCRIPTS = ("test", "test:unit", "test:ci", "test:run", "unit", "tests", "test-unit", "spec")
_NEEDS_NETWORK = rf"{INSTALLS}|npm\S*(?: \S+){{0,3}} audit|aud|codecov|coveralls"
_IN_EVERY_MEMBER = {
    "npm": "npm run {} --workspaces --if-present",
    "pnpm": "pnpm --recursive --no-bail run {}",
    "yarn": "npm run {} --workspaces --if-present",
    "berry": "yarn workspaces foreach --all --topological-dev run {}",
    "bun": "bun run --filter '*' {}",
}


def detect(project: Project) -> list[LanguageCommands]:
    """List the ways with the user's own dependencies, then those that install them."""
    if not project.has("package.json"):
        return []
    project.manifest("package.json")  # raises if it is broken
    manager, workspace = manager_of(project), members(project)
    needs_packages = bool(dependencies(project) or workspace)
    is_installed = project.in_checkout("node_modules") or project.in_checkout(".pnp.cjs")
    ways: list[tuple[str | None, str | None, str | None]] = []
    if is_installed or not needs_packages:
        # npm can run the scripts in any manager's node_modules.
        is_usable = project.program(manager.name) or project.in_checkout(".pnp.cjs")
        at_hand = manager if is_usable else PackageManager("npm")
        ways += [(None, *run) for run in _runs(project, at_hand, workspace)]
    if needs_packages:
        runs = _runs(project, manager, workspace)
        ways += [(manager.install(project), *run) for run in runs]
        ways.append((WITH_OLDER_NODE + manager.install(project), *runs[-1]))
        ways.append((manager.install_without_scripts(), *runs[-1]))
    return [LanguageCommands("package.json", test, setup, build) for setup, build, test in ways]


def _runs(
    project: Project, manager: PackageManager, workspace: list[Project]
) -> list[tuple[str | None, str | None]]:
    """List the pairs of a build and a test command to try."""
    test = _script(_TEST_SCRIPTS, project, manager, workspace)
    if not test:
        is_bun = manager.name == "bun" and any(".test." in path for path in project.paths)
        return [(None, "bun test" if is_bun else None)]
    made = list(reached(test, project))
    alone = _without_checks(test, project, manager)
    if alone and any(is_call(_NEEDS_NETWORK, call) for call in made):
        test, alone = alone, None
    build = _script(["build"], project, manager, workspace)
    if any(call.words[-1] == "build" for call in made):
        build = None
    first = build if any(map(_lacks_its_entry_point, workspace)) else None
    return list(dict.fromkeys([(first, test), (build, test), (build, alone or test)]))


def _script(
    names: Sequence[str],
    project: Project,
    manager: PackageManager,
    workspace: list[Project],
) -> str | None:
    """Build the command for the first of these scripts, of the package or else of its members."""
    if name := next(filter(scripts(project).get, names), None):
        return manager.run(name)
    if name := next((n for n in names if any(n in scripts(each) for each in workspace)), None):
        return _IN_EVERY_MEMBER["berry" if manager.is_berry else manager.name].format(name)
    return None


def _without_checks(test: str, project: Project, manager: PackageManager) -> str | None:
    """Write out a test script without its linters, which newer versions of them may fail."""

    def kept(script: str, depth: int) -> list[str]:
        parts = []
        for part in statements(script):
            made = list(reached(part, project))
            has_tests = any(is_call(TESTS, call) for call in made)
            if not any(is_call(f"{CHECKS}|{IGNORED}|{_NEEDS_NETWORK}", call) for call in made):
                parts.append(part)
            elif has_tests:
                found = re.fullmatch(r"(?:npm|pnpm|yarn|bun) (?:run |-s )*([\w:.-]+)", part)
                inner = with_pre_and_post(found[1], project) if found and depth else ""
                parts += kept(inner, depth - 1) if inner else [part]
        return parts

    with suppressed(BadInput, because="a script that is no bash is run as it is"):
        script = with_pre_and_post(test.rpartition(" ")[2], project)
        if (parts := kept(script, 3)) and parts != statements(script):
            text = " && ".join(parts)
            return f"yarn exec {shlex.quote(text)}" if manager.is_berry else text
    return None


def _lacks_its_entry_point(package: Project) -> bool:
    """Tell whether what other packages import is not committed, and so must be built."""
    entries = str([package_json(package).get(key) for key in ("main", "module", "exports")])
    paths = re.findall(r"'(?:\./)?([^'*]+\.[cm]?js)'", entries)
    return not all(map(package.has, paths))
