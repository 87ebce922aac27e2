"""Which manager looks after a manifest, and its commands in the surroundings of the set-up."""

import re
import shlex
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import PurePosixPath

from squad_fleet.core.files import MEGABYTE, Files
from squad_fleet.core.host import Host
from squad_fleet.languages.catalog import ALL, LANGUAGES
from squad_fleet.languages.commands import ProjectCommand
from squad_fleet.languages.language import Language, ToolNeeds
from squad_fleet.languages.project import Project, searchable_text
from squad_fleet.languages.registry import ManagerCommands, PackageRegistry
from squad_fleet.languages.shell import ShellCall
from squad_fleet.verification.project.purpose import Statement
from squad_fleet.verification.project.suite import Suite

MAX_LOCK_BYTES = 20 * MEGABYTE
_ADDRESS = re.compile(r"://(?:[^/\s]*@)?([^/\s]+)")
_FROM_GIT = re.compile(r"\bgit\b|github:")


@dataclass(frozen=True)
class ManagedProject:
    """One folder of the trusted commit, as the packages of one registry see it."""

    registry: PackageRegistry
    project: Project
    suites: Sequence[Suite]

    @cached_property
    def manager(self) -> ManagerCommands | None:
        """The manager with the nearest lock file, or else the one that set-up or the user runs."""

        def doubt(manager: ManagerCommands) -> tuple[bool, bool]:
            return not self._calls(manager), not any(
                map(self.project.in_checkout, manager.lock_files)
            )

        managers = sorted(self.registry.managers, key=doubt)
        locked = (
            m for above in self.project.upward() for m in managers if above.has(*m.lock_files)
        )
        return next(locked, None) or next((m for m in managers if not m.needs_lock), None)

    @cached_property
    def lock_file(self) -> str | None:
        """The path of the manager's lock file, if the project commits one."""
        if not (manager := self.manager):
            return None
        if manager.creates_lock:
            return self.project.path(manager.lock_files[0])
        above = self.project.upward()
        return next(
            (p.path(name) for p in above for name in manager.lock_files if p.has(name)), None
        )

    def commands(self, script: str, arguments: Sequence[str]) -> list[ProjectCommand]:
        """Build one of the manager's commands, after any set-up that provides the manager."""
        if not (script and (manager := self.manager)):
            return []
        calls, lock = self._calls(manager), lock_text(self.project.files, self.lock_file)
        options = " ".join(manager.options(lock, [call for _, call in calls]))
        lines = [f"options={shlex.quote(options)}", manager.prelude, script]
        if not _FROM_GIT.search(lock):  # a manager builds what it gets from a git repository
            lines.insert(0, "export GIT_ALLOW_PROTOCOL=none")
        if calls:
            return [self._like(calls[-1][0], lines, arguments)]
        call = ShellCall((manager.program, "install"))
        bare = ProjectCommand("setup", call.text, self.project.folder)
        provided = self._language.with_tools(
            [bare], ToolNeeds(self.project, self._suite.pins, [call])
        )
        end = [each.text for each in provided].index(bare.text)
        return [*provided[:end], self._like(provided[end], lines, arguments)]

    def among_tests(self, script: str, arguments: Sequence[str] = ()) -> ProjectCommand:
        """Build a command that finds the programs and the variables of the tests."""
        command = self._test
        for each in self._suite.of("setup"):
            command = command.within(each.path, each.env)
        return self._like(command, [script], arguments)

    def without_mirror(self, text: str, path: str, host: Host) -> str | None:
        """Take this machine's mirror out of a file, or return None if that cannot be done."""
        settings = dict(self._language.registry_settings(host)) | dict(host.env)
        named = " ".join(settings.get(name, "") for name in self.registry.mirror_variables)
        trusted, manager = lock_text(self.project.files, path), self.manager
        for mirror in {name for name in _ADDRESS.findall(named) if f"//{name}" not in trusted}:
            if manager and manager.mirror_address and path == self.lock_file:
                text = re.sub(manager.mirror_address.format(re.escape(mirror)), "", text)
            if f"//{mirror}" in text:
                return None
        return text

    @cached_property
    def _language(self) -> Language:
        return next(each for each in LANGUAGES if each.registry is self.registry)

    @cached_property
    def _suite(self) -> Suite:
        """The suite that tests the folder: the nearest, and rather one in its language."""

        def fit(suite: Suite) -> tuple[bool, ...]:
            return (
                PurePosixPath(self.project.folder).is_relative_to(suite.folder),
                bool(suite.of("test")),
                suite.language == self._language.name,
            )

        nearest_first = sorted(self.suites, key=lambda suite: -len(suite.folder))
        return max(nearest_first, key=fit, default=Suite("", ()))

    @property
    def _test(self) -> ProjectCommand:
        return next(iter(self._suite.of("test")), ProjectCommand("test", ""))

    def _calls(self, manager: ManagerCommands) -> list[tuple[ProjectCommand, ShellCall]]:
        return [
            (each, call)
            for each in self._suite.of("setup")
            for call in Statement(each.text, each.env, self.project.at(each.folder)).reached()
            if call.program == manager.program and {"-g", "--global"}.isdisjoint(call.words)
        ]

    def _like(
        self, command: ProjectCommand, lines: Iterable[str], arguments: Sequence[str]
    ) -> ProjectCommand:
        # A new package's program must not stand in for the manager.
        path = [p for p in command.path if set(p.split("/")).isdisjoint(ALL.dependency_folders)]
        # What CI starts in the background is for the tests, and never gets the network.
        prelude = [line for line in command.prelude if not line.endswith("&")]
        prelude.append("\n".join(["get_packages() {", *lines, "}"]))
        text, folder = shlex.join(["get_packages", *arguments]), self.project.folder
        own = replace(command, kind="setup", text=text, folder=folder)
        return replace(own, path=tuple(path), prelude=tuple(prelude))


def lock_text(files: Files, path: str | None) -> str:
    """Read a lock file, which may be large. One that is missing reads as empty."""
    return searchable_text(files, path, MAX_LOCK_BYTES) if path else ""
