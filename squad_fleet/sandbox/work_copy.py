"""A copy of the repository in which roles and tests work."""

import os
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from tempfile import mkdtemp

from squad_fleet.core.host import Host
from squad_fleet.git.checkout import Checkout
from squad_fleet.git.command import safe_search_path
from squad_fleet.git.store import ObjectStore
from squad_fleet.languages.catalog import ALL
from squad_fleet.sandbox import disk
from squad_fleet.sandbox.dependencies import Dependencies, PackageCaches, in_generated_folder
from squad_fleet.sandbox.environment import ProjectEnvironment
from squad_fleet.sandbox.machine import MachineView
from squad_fleet.sandbox.plan import Mount, SandboxPlan
from squad_fleet.sandbox.process import BACKEND, NO_LIMITS, ProcessLimits, Sandbox, find_program
from squad_fleet.sandbox.servers import CopyServers, InitialData
from squad_fleet.sandbox.settings import SandboxSettings
from squad_fleet.sandbox.worktree import (
    CACHE_TAG,
    CopyGitDir,
    Submodules,
    TreeSnapshot,
    WorkTree,
    is_cache,
)


class CopyResources:
    """What all copies of a workspace have in common, kept in its private `folder`."""

    def __init__(
        self,
        store: ObjectStore,
        checkout: Checkout,
        host: Host,
        settings: SandboxSettings,
        folder: Path,
        devices: Callable[[], Sequence[Path]],
        environment: Callable[[], ProjectEnvironment],
    ) -> None:
        self.store, self.environment = store, environment
        self.dependencies = Dependencies(folder, checkout, settings.dependency_folders)
        environments = list(self.dependencies.from_checkout.values())
        self.machine = MachineView(host, settings, checkout.root, folder, environments, devices)
        self.git_dir = CopyGitDir(store, self.machine.new_folder(), checkout.object_format)
        self.caches = PackageCaches(self.machine.new_folder("home", "tmp") / "home", host)
        self.submodules = Submodules(store, checkout, self.machine.new_folder())
        self.initial_data = InitialData(self.machine)
        self.installs = 0
        """How many installs have run, which tells a copy that it is out of date."""
        self.preparing = threading.Lock()
        """Held while a copy is prepared: several specialists can start at the same moment."""
        self._idle: list[WorkCopy] = []

    @contextmanager
    def open_copy(self, base: str, rev: str) -> Iterator["WorkCopy"]:
        """Open a copy on the commit `base` with the files of `rev`, reusing an idle one if any."""
        copy = self._idle.pop() if self._idle else WorkCopy(self, self.machine.new_folder())
        copy.base = base
        copy.reset(rev)
        yield copy
        self._idle.append(copy)


class WorkCopy:
    """A private checkout that commands can change, seen by them at the user's own path."""

    base: str
    """The commit that the copy was opened on."""

    def __init__(self, shared: CopyResources, folder: Path) -> None:
        self._shared = shared
        self._tree = WorkTree(shared.store, folder)
        self._private = folder / "private"
        self._servers = CopyServers(
            lambda: shared.environment().services, shared.initial_data, self._private / "servers"
        )
        self._installs_seen = -1
        self._has_run = True
        # A large tree is slow to go through, so that waits until a command needs the files.
        self._pending: str | None = None
        self._last_snapshot: TreeSnapshot | None = None
        self._written: set[str] = set()
        self._on_disk: tuple[str, str, int] | None = None

    def reset(self, rev: str) -> None:
        """Return to the files of `rev`, so that nothing that a command did remains."""
        self._pending = self._shared.store.tree(rev)
        self._last_snapshot, self._written = TreeSnapshot(self._pending), set()
        if self._has_run:
            disk.recreate_folder(self._private)
            for name in ("home", "tmp", "caches"):
                (self._private / name).mkdir()
        self._has_run, self._installs_seen = False, -1

    def snapshot(self) -> str:
        """Store the changes that belong in a commit, and return the tree's id."""
        return self._snapshot().tree

    def left_out(self) -> tuple[str, ...]:
        """List what the snapshot lacks and somebody may miss, such as a new `build/` folder."""
        return self._snapshot().left_out

    def mark_as_source(self, path: str) -> None:
        """Note that a file was written on purpose. `path` is as a command names it."""
        root = self._shared.machine.root
        file = Path(os.path.normpath(root / path))
        if root in file.parents:
            self._written.add(str(file.relative_to(root)))
            self._last_snapshot = None

    def sandbox(
        self, writable: bool = True, network: bool | None = None, limits: ProcessLimits = NO_LIMITS
    ) -> Sandbox:
        """Make a sandbox on this copy. Unless `network` is given, the settings decide it."""
        online = self._shared.machine.settings.network if network is None else network
        sandbox = self._sandbox(lambda common: self._plan(common, online), writable, limits)
        return replace(sandbox, with_services=self._servers.run)

    @contextmanager
    def installing(self, fresh: bool = False) -> Iterator[Sandbox]:
        """Open a sandbox with the network, and keep what it installs for every copy.

        No file that a role wrote may be in this copy.
        """
        shared = self._shared
        self._prepare(writable=True)
        if fresh:
            shared.dependencies.from_checkout.clear()
        shared.dependencies.add_generated(self._tree.path)
        shared.dependencies.move_into(self._tree.path)
        try:
            yield self._sandbox(self._install_plan, True, NO_LIMITS)
        finally:
            self._keep_installed()
            shared.installs += 1

    def _snapshot(self) -> TreeSnapshot:
        if self._last_snapshot is None:
            self._prepare(writable=False)
            provided = self._shared.dependencies.provided()
            self._last_snapshot = self._tree.snapshot(self.base, provided, self._written)
        return self._last_snapshot

    def _prepare(self, writable: bool) -> None:
        if self._pending:
            wanted = (self.base, self._pending, self._shared.installs)
            if self._on_disk != wanted:
                self._on_disk = None
                self._check_out(self._pending)
            self._on_disk, self._pending = wanted, None
        if writable:
            self._on_disk = self._last_snapshot = None

    def _check_out(self, tree: str) -> None:
        git_dir = self._shared.git_dir
        with ThreadPoolExecutor(1) as background:
            packed = background.submit(git_dir.add, self.base)
            self._tree.reset(tree)
            packed.result()
        git_dir.write(self._tree.path / ".git", self.base, self._tree.index)

    def _sandbox(
        self, plan: Callable[[list[Mount]], SandboxPlan], writable: bool, limits: ProcessLimits
    ) -> Sandbox:
        machine, objects = self._shared.machine, self._shared.git_dir.objects
        scratch = Path(mkdtemp(dir=self._private))
        work = Mount(self._tree.path, machine.root, writable)
        common = [work, Mount(scratch, scratch, writable=True), Mount(objects, objects)]
        program, timeout = find_program(machine.host), machine.settings.command_minutes * 60

        def current_plan() -> SandboxPlan:
            with self._shared.preparing:
                self._has_run = True
                self._prepare(writable)
                scratch.mkdir(exist_ok=True)  # a reset removes it
                return plan(common)

        return Sandbox(BACKEND.location(work), scratch, program, current_plan, limits, timeout)

    def _plan(self, common: list[Mount], network: bool) -> SandboxPlan:
        shared, machine, work = self._shared, self._shared.machine, self._tree.path
        if self._installs_seen != shared.installs:
            shared.dependencies.add_generated(work)
            shared.caches.copy_small_files(self._private / "home")
            self._installs_seen = shared.installs
        mounts = [
            *common,
            *shared.dependencies.mounts(work, machine.root, self._private / "caches"),
            *shared.submodules.mounts(self.base, work),
            *shared.caches.mounts(machine.home),
        ]
        prefixes = {name: path for name, path in ALL.prefixes.items() if shared.caches.has(path)}
        folders = [path for path in ALL.on_path if path in shared.dependencies.paths()]
        env = {**ALL.after_setup, **self._program_env(prefixes, folders)}
        project = shared.environment()
        env |= project.variables(machine.home)
        rest = env.get("PATH") or safe_search_path(machine.host.env)
        env["PATH"] = ":".join([*project.folders(machine.home, machine.root), rest])
        return machine.plan(self._private, mounts, env, machine.root, network)

    def _install_plan(self, common: list[Mount]) -> SandboxPlan:
        machine, private = self._shared.machine, self._shared.caches.installed.parent
        mounts = [*common, *self._shared.submodules.mounts(self.base, self._tree.path)]
        env = self._program_env(ALL.prefixes, [])
        return machine.plan(private, mounts, env, machine.root, network=True)

    def _program_env(self, prefixes: Mapping[str, str], folders: Sequence[str]) -> dict[str, str]:
        """Set each prefix's variable, and put the programs of `folders` and `prefixes` on PATH."""
        machine = self._shared.machine
        env = {name: str(machine.home / path) for name, path in prefixes.items()}
        first = [*(f"{machine.root}/{folder}" for folder in folders), *env.values()]
        if first:
            programs = [f"{folder}/bin" for folder in first]
            env["PATH"] = ":".join([*programs, safe_search_path(machine.host.env)])
        return env

    def _keep_installed(self) -> None:
        dependencies, work = self._shared.dependencies, self._tree.path
        disk.sanitize_folder(work)
        for path in self._tree.untracked("--directory"):
            if disk.is_link_free(work, path) and dependencies.is_folder(work, path):
                dependencies.keep(work, path)
            elif disk.is_readable(work / path / CACHE_TAG):  # not worth copying for every reset
                disk.remove(work / path)
        left = self._tree.untracked()
        source = self._tree.worth_keeping(self.base, left)
        published = set(source) - set(self._tree.held_back(source, set()))
        for path in left:
            if path not in published and (not is_cache(path) or in_generated_folder(path)):
                dependencies.keep_generated(work, path)
