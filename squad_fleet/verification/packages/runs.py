"""The runs of package managers, each on the trusted commit with validated declarations."""

import codecs
import posixpath
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

from squad_fleet.core.files import decode_lossy
from squad_fleet.git.store import ObjectStore
from squad_fleet.languages.commands import ProjectCommand
from squad_fleet.languages.project import Project
from squad_fleet.languages.registry import PackageRegistry
from squad_fleet.sandbox.dependencies import Dependencies
from squad_fleet.verification.packages.declarations import ManifestEdit, manifest_edits
from squad_fleet.verification.packages.managers import MAX_LOCK_BYTES, ManagedProject, lock_text
from squad_fleet.verification.packages.requests import REGISTRIES, PackageRequest
from squad_fleet.verification.project.suite import Suite
from squad_fleet.verification.runner import CannotTest, CheckRunner


@dataclass
class ManagerRuns:
    """Runs the managers, always from what set-up installed, so that no new package is there yet.

    A `seed` is the trusted tree with files that a manager wrote earlier. Failures raise CannotTest,
    and only an `install` that succeeds changes what is installed.
    """

    runner: CheckRunner
    suites: Sequence[Suite]
    project: Project
    """The top of the trusted commit."""
    set_up: Dependencies
    """What set-up installed."""
    _installed: object = field(default=None, init=False)

    @cached_property
    def _store(self) -> ObjectStore:
        return self.runner.workspace.store

    def managed(self, registry: PackageRegistry, folder: str) -> ManagedProject:
        """Return a folder with its manager."""
        return ManagedProject(registry, self.project.at(folder), self.suites)

    def lock_file_of(self, edit: ManifestEdit) -> str | None:
        """Name the lock file that must agree with a manifest."""
        place = self.managed(edit.registry, edit.folder)
        is_read = place.manager and place.manager.manifest == posixpath.basename(edit.path)
        return place.lock_file if is_read else None

    def add(self, seed: str, place: ManagedProject, requirements: list[str], dev: bool) -> str:
        """Have the manager declare packages, and return the tree that it leaves."""
        assert place.manager
        options = place.manager.for_development.split() if dev else []
        return self._run(seed, place.commands(place.manager.add, [*options, *requirements]))

    def lock(self, seed: str, edits: Sequence[ManifestEdit]) -> str | None:
        """Have the manager lock some edits, and return the tree. None if it cannot do just that."""
        tree = self._store.with_files(seed, {edit.path: edit.for_locking() for edit in edits})
        commands = []
        for edit in edits:
            place, is_new = self.managed(edit.registry, edit.folder), not edit.before.text
            is_whole = not edit.refused and (not is_new or edit.after.format.if_new == "lock")
            if not (is_whole and place.manager and place.manager.lock):
                return None
            commands += place.commands(place.manager.lock, edit.requirements)
        locked = self._run(tree, commands)
        return None if manifest_edits(self._store, tree, locked, list(REGISTRIES)) else locked

    def install(
        self, seed: str, edits: Sequence[ManifestEdit], requests: Sequence[PackageRequest], rev: str
    ) -> bool:
        """Install just these on top of the set-up, and tell whether that changed anything.

        Where a manager does not install, the versions are those of the lock files in `rev`.
        """
        edits = [edit for edit in edits if edit.added]
        by_managers = [edit for edit in edits if not edit.registry.installer]
        tree = self._store.with_files(seed, {e.path: e.for_installing() for e in by_managers})
        wanted = [(REGISTRIES[r.registry], r.folder, [r.requirement], True) for r in requests]
        wanted += [(edit.registry, edit.folder, edit.requirements, False) for edit in edits]
        commands, last = list[ProjectCommand](), dict[str, ProjectCommand]()
        for registry, folder, requirements, is_undeclared in wanted:
            place = self.managed(registry, folder)
            if (installer := registry.installer) and requirements:
                while not place.project.paths and place.project.folder:  # the change made it
                    place = self.managed(registry, posixpath.dirname(place.project.folder))
                pins = installer.pins(lock_text(self._store.files(rev), place.lock_file))
                pins -= installer.pins(lock_text(self.project.files, place.lock_file))
                script = f"pins='{' '.join(sorted(pins))}'\n{installer.choose}"
                commands.append(place.among_tests(script, requirements))
                last[registry.name] = place.among_tests(installer.install)
            elif manager := place.manager:
                commands += place.commands(manager.add * is_undeclared, requirements)
                commands += place.commands(manager.install, requirements)
        commands += last.values()
        now = (tree if by_managers else None, commands) if commands else None
        if now == self._installed:
            return False
        if commands:
            self._run(tree, commands, keep=True)
        else:
            self.runner.workspace.installed.roll_back(self.set_up)
        self._installed = now
        return True

    def publishable(self, result: str, path: str, place: ManagedProject) -> bytes | None:
        """Read a file that a manager wrote, unless this machine's mirror must stay in it."""
        data = self._store.files(result).read(path, MAX_LOCK_BYTES) or b""
        text = decode_lossy(data)
        clean = place.without_mirror(text, path, self.runner.workspace.host)
        if clean == text:
            return data or None
        return None if clean is None or b"\0" in data else clean.encode()

    def _run(self, tree: str, commands: Sequence[ProjectCommand], keep: bool = False) -> str:
        installed = self.runner.workspace.installed
        after = installed.mark()
        installed.roll_back(self.set_up)
        try:
            runs, result = self.runner.install_on(tree, commands)
            if failed := next((run for run in runs if run.status != 0), None):
                raise CannotTest(failed.cause, failed.output)
            if keep:
                installed.keep_from_cache()
                after = installed.mark()
        finally:
            installed.roll_back(after)
        return result


def saved_like(data: bytes, old: bytes | None) -> bytes:
    """Give a text the line endings and the byte-order mark of the file that it replaces."""
    if not old or b"\0" in data:
        return data
    data = data.removeprefix(codecs.BOM_UTF8).replace(b"\r\n", b"\n")
    data = data.replace(b"\n", b"\r\n") if b"\r\n" in old else data
    return codecs.BOM_UTF8 * old.startswith(codecs.BOM_UTF8) + data
