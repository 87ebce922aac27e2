"""The builds that installing a project runs, which must be run again on every tree."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from squad_fleet.core.errors import BadInput
from squad_fleet.core.log import suppressed
from squad_fleet.languages.commands import ProjectCommand
from squad_fleet.languages.node.managers import PackageManager
from squad_fleet.languages.node.manifest import members, scripts
from squad_fleet.languages.node.programs import (
    CHECKS,
    IGNORED,
    INSTALLS,
    MANAGERS,
    PROJECT_INSTALLS,
    PUBLISHES,
    TESTS,
    is_call,
    launched,
)
from squad_fleet.languages.node.tasks import folder_of, reached, with_pre_and_post
from squad_fleet.languages.project import Project
from squad_fleet.languages.shell import ShellCall, calls, statements

_LIFECYCLE = ("install", "postinstall", "prepublish", "prepare")
# What such scripts do besides building.
_NO_BUILD = (
    rf"{INSTALLS}|{CHECKS}|{TESTS}|{IGNORED}|{PUBLISHES}|\S+(?: \S+)? \S*husky\S*.*|husky|lefthook"
    r"|simple-git-hooks|patch-package|is-ci|(?:not-)?in-publish|safe-publish-latest|manypkg|pinst"
    r"|opencollective\S*|ts-patch|git|echo|true|exit|test|cd|\["
)


def install_builds(
    install: ProjectCommand, later: Sequence[ProjectCommand], top: Project
) -> Iterator[ProjectCommand]:
    """Yield the builds that a set-up command runs, except those that `later` commands repeat."""
    here = top.at(install.folder)
    repeated = {call.line for each in later for call in reached(each.text, top.at(each.folder))}
    for call in [launched(each) for each in calls(install.text) if _installs_project(each)][:1]:
        root = folder_of(call, here)
        manager = PackageManager(call.program if call.program in MANAGERS else "npm")
        for package in [*members(root), root]:
            for name in filter(scripts(package).get, _LIFECYCLE):
                if text := _build_in(name, package, manager, repeated):
                    command = replace(install, kind="build", text=text, folder=package.folder)
                    programs = [each.path("node_modules/.bin") for each in (package, root)]
                    yield replace(command, source=package.path("package.json")).within(programs)


def _installs_project(call: ShellCall) -> bool:
    is_partial = not {"-g", "--global", "--ignore-scripts"}.isdisjoint(call.words)
    return is_call(PROJECT_INSTALLS, call) and not is_partial


def _build_in(name: str, package: Project, manager: PackageManager, repeated: set[str]) -> str:
    """Build the command that runs a script, or just those of its statements that build."""

    def work(statement: str) -> set[str]:
        made = [call for call in reached(statement, package) if call.program not in MANAGERS]
        lines = {call.line for call in made if not is_call(_NO_BUILD, call)}
        is_online = any(is_call(INSTALLS, call) for call in reached(statement, package))
        return set() if is_online else lines

    with suppressed(BadInput, because="a script that is no bash cannot have built anything"):
        parts = statements(with_pre_and_post(name, package))
        needed = [part for part in parts if work(part)]
        is_top = not package.folder
        if not needed or (is_top and repeated.issuperset(set().union(*map(work, needed)))):
            return ""
        kept = [part for part in parts if part in needed or part.startswith("cd ")]
        return manager.run(name) if kept == parts else " && ".join(kept)
    return ""
