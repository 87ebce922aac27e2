"""The Node and the package managers that commands need, installed in the sandbox's home."""

import re
import shlex
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from importlib.resources import files

from squad_fleet.core.text import slug
from squad_fleet.languages.commands import CONFIG_SOURCE, ProjectCommand
from squad_fleet.languages.language import ToolNeeds
from squad_fleet.languages.node import runtime
from squad_fleet.languages.node.builds import install_builds
from squad_fleet.languages.node.managers import (
    GLOBAL_PREFIX,
    PackageManager,
    has_lock_file,
    manager_of,
    managers_installed_by,
    pinned_manager,
)
from squad_fleet.languages.node.manifest import dependencies, members, nearest_package
from squad_fleet.languages.node.programs import INSTALLS, MANAGERS, is_call, launched
from squad_fleet.languages.node.versions import satisfies, version_in
from squad_fleet.languages.shell import ShellCall, calls, rewrite

_SUPPORTED = 18
"""Below this major version, much of what the registry offers today does not run."""
_BIN = "node_modules/.bin/"
_OF_OTHER_PACKAGES = ("tsc", "biome", "playwright", "changeset", "ng", "run-s", "run-p")
"""Programs that the package of the same name does not provide."""
_OWN_ARCHIVE = re.compile(r" (?!\S*://)\S*\.tgz\b|\$\(npm pack")
_ALIASES = {"pnpx": "pnpm", "bunx": "bun"}
_QUIET = {f"npm_config_{key}": "false" for key in ("audit", "fund", "update_notifier")}
# Yarn 2 and later do not read the variables that npm does.
_NETWORK = """\
[ -z "${HTTPS_PROXY-}" ] || : "${YARN_HTTPS_PROXY:=$HTTPS_PROXY}"
for registry in ${npm_config_registry-} ${NPM_CONFIG_REGISTRY-}; do
  : "${YARN_NPM_REGISTRY_SERVER:=$registry}"
done"""
_FOR_NPX = """\
install_for_npx() {
  compgen -G "node_modules/.bin/$1" || compgen -G "*/node_modules/.bin/$1" ||
    compgen -G "*/*/node_modules/.bin/$1" || npm install --global "$1"
}"""


def with_tools(commands: list[ProjectCommand], needs: ToolNeeds) -> list[ProjectCommand]:
    """Give commands the pinned Node and managers, and repeat the builds that installing runs."""
    return _Tools(commands, needs).commands() if commands else []


@dataclass(frozen=True)
class _Tools:
    given: Sequence[ProjectCommand]
    needs: ToolNeeds

    def commands(self) -> list[ProjectCommand]:
        own = [each for each in map(self._adapted, self.given) if each.text]
        if any(map(_installs_own_archive, self.needs.calls)):  # they would check what is not there
            own = [each for each in own if each.kind != "check"]
            if not any(each.kind == "test" or each.source == CONFIG_SOURCE for each in own):
                return []
        end = max((i + 1 for i, each in enumerate(own) if each.kind == "setup"), default=0)
        later = [each for each in own[end:] if each.kind != "check"]
        top = self.needs.project.at("")
        installs = [each for each in own if each.kind == "setup"]
        builds = {b.shown: b for each in installs for b in install_builds(each, later, top)}
        if any(b.shown not in builds for each in installs for b in install_builds(each, [], top)):
            own[end:] = [replace(each, repeats_setup=each.kind == "build") for each in own[end:]]
        commands = [*self._installs(), *own[:end], *self._for_npx(), *builds.values(), *own[end:]]
        return [self._surrounded(each) for each in commands]

    @cached_property
    def _installs_packages(self) -> bool:
        has_setup = any(each.kind == "setup" for each in self.given)
        return has_setup and any(is_call(INSTALLS, call) for call in self.needs.calls)

    @cached_property
    def _managers(self) -> list[PackageManager]:
        """The managers that the commands call."""
        called = {_ALIASES.get(call.program, call.program) for call in self.needs.calls}
        if not called.isdisjoint(["nci", "ni", "nr", "turbo", "lerna", "nx"]):
            called.add(manager_of(self.needs.project).name)
        return [pinned_manager(name, self.needs) for name in MANAGERS if name in called]

    @cached_property
    def _fetched(self) -> dict[str, PackageManager]:
        """Those of them that set-up installs, by their folder."""
        return {
            f"~/.node/{slug(f'{manager.name} {manager.version}')}": manager
            for manager in self._managers
            if (manager.version and self._installs_packages)
            or not (manager.name == "npm" or self.needs.project.program(manager.name))
        }

    @cached_property
    def _node(self) -> runtime.NodeChoice:
        project = self.needs.project
        ranges = [runtime.supported_node(project)]
        ranges += [manager.node_range for manager in self._fetched.values()]
        if any(each.text.startswith(runtime.WITH_OLDER_NODE) for each in self.given):
            return runtime.choose_node([*ranges, f"<={runtime.CONSERVATIVE}"], project)
        ranges.insert(0, self._pin())
        if self._installs_packages or not project.program("node"):
            return runtime.choose_node(ranges, project)
        # The user's dependencies were built for the Node on PATH.
        if dependencies(project):
            return runtime.NodeChoice()
        choice = runtime.choose_node(ranges, project)
        is_too_old = () < runtime.version_on_path(project) < version_in(choice.to_fetch)
        is_in_a_file = self._pin() and not self.needs.pins.get("node")
        return choice if is_too_old or is_in_a_file else choice._replace(to_fetch="")

    def _pin(self) -> str:
        """Read the pinned range of Node, unless the one on PATH is likelier to work.

        An old Node suits the old packages of a lock file. The manifest's commands, which are only
        tried after CI's, take the other choice.
        """
        pin = runtime.pinned_node(self.needs)
        is_old = not any(satisfies((major, 999, 999), pin) for major in range(_SUPPORTED, 60))
        deciding = [each for each in self.given if each.kind == "test"] or self.given
        is_second = deciding[-1].source.endswith("package.json")
        is_second = is_second and "node" in self.needs.pins
        return "" if is_old and has_lock_file(self.needs.project) == is_second else pin

    def _installs(self) -> Iterator[ProjectCommand]:
        if version := self._node.to_fetch:
            script = (files(__package__) / "install_node.sh").read_text("utf-8")
            yield self._setup(f"install_node {version}", script)
        for folder, manager in self._fetched.items():
            package = shlex.quote(manager.package(self.needs.project))
            command = self._setup(f"npm install --global {package}")
            yield command.within(env={"NPM_CONFIG_PREFIX": folder})
        kept = (call for each in self.given for call in calls(self._adapted(each).text))
        if any(call.program == "corepack" for call in kept):  # it writes beside its own program
            yield self._setup("npm install --global corepack")

    def _for_npx(self) -> Iterator[ProjectCommand]:
        """Install the programs that `npx` would fetch once the network is closed."""
        started = [launched(call) for call in self.needs.calls if call.program == "npx"]
        names = {call.words[0] for call in started if not is_call(INSTALLS, call)}
        package = nearest_package(self.needs.project)
        for each in [*package.upward(), *members(package)] if names else []:
            names -= dependencies(each)
        for name in sorted(names - {"npx", "node", *MANAGERS, *_OF_OTHER_PACKAGES}):
            if re.fullmatch(r"[a-z][\w.-]*", name) and not package.in_checkout(_BIN + name):
                yield self._setup(f"install_for_npx {name}", _FOR_NPX)

    def _setup(self, text: str, *prelude: str) -> ProjectCommand:
        first = next((each for each in self.given if each.kind == "setup"), self.given[0])
        folder = self.needs.project.folder
        source = self.needs.project.path("package.json")
        source = source if first.source == CONFIG_SOURCE else first.source
        return ProjectCommand("setup", text, folder, source, prelude=prelude)

    def _adapted(self, command: ProjectCommand) -> ProjectCommand:
        """Fit one of CI's commands to the sandbox. One that only gets a manager becomes empty."""

        def adapted(call: ShellCall) -> ShellCall | str:
            project = self.needs.project.at(command.folder)
            if call.line == "nci":
                return manager_of(project).install(project)
            if _installs_own_archive(call):
                return "true"
            is_browser = "playwright install" in call.line
            return call.without("--with-deps") if is_browser else call

        if command.source == CONFIG_SOURCE or command.kind != "setup":
            return command
        made = calls(command.text)
        is_done = made and all(managers_installed_by(call) is not None for call in made)
        text = command.text.removeprefix(runtime.WITH_OLDER_NODE)
        return replace(command, text="" if is_done else rewrite(text, adapted))

    def _surrounded(self, command: ProjectCommand) -> ProjectCommand:
        node = self._node
        path = [f"{folder}/bin" for folder in self._fetched]
        env = {name: value for each in self._managers for name, value in each.env.items()}
        has_npx = any(call.program == "npx" for call in self.needs.calls)
        if self._installs_packages or self._fetched or has_npx:
            path.append(f"{GLOBAL_PREFIX}/bin")
            env |= {"NPM_CONFIG_PREFIX": GLOBAL_PREFIX}
        if node.installed or node.to_fetch:
            path.append(f"{node.installed or f'~/.node/{node.to_fetch}'}/bin")
        if command.kind != "setup" and not command.repeats_setup:
            return command.within(path, env)
        # With these headers, a native module is built without a download.
        home = node.installed or runtime.home_on_path(self.needs.project)
        if home and not node.to_fetch:
            env |= {"npm_config_nodedir": str(home)}
        if any(each.is_berry for each in self._managers):
            command = replace(command, prelude=(_NETWORK, *command.prelude))
        return command.within(path, env | _QUIET)


def _installs_own_archive(call: ShellCall) -> bool:
    """Tell whether a call installs the packed project, which would hide the tree's own code."""
    return is_call(INSTALLS, call) and bool(_OWN_ARCHIVE.search(call.line))
