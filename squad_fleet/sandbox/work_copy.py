"""A copy of the repository in which roles and tests work."""

import os
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import mkdtemp

from squad_fleet.git.command import safe_search_path
from squad_fleet.git.store import ObjectStore
from squad_fleet.sandbox.build_output import is_cache
from squad_fleet.sandbox.dependencies import PYTHON_USER_BASE, Dependencies, PackageCaches
from squad_fleet.sandbox.disk import (
    is_link_free,
    is_readable,
    recreate_folder,
    remove,
    sanitize_folder,
)
from squad_fleet.sandbox.machine import MachineView
from squad_fleet.sandbox.plan import Mount, SandboxPlan
from squad_fleet.sandbox.process import BACKEND, ProcessLimits, Sandbox, find_program
from squad_fleet.sandbox.worktree import CopyGitDir, Submodules, TreeSnapshot, WorkTree

NO_LIMITS = ProcessLimits()
# uv cannot sync read-only dependencies. Python's bytecode would hide an edit made within a second.
_INSTALLED = {"UV_NO_SYNC": "1", "PYTHONDONTWRITEBYTECODE": "1"}


@dataclass
class CopyResources:
    """What all copies of a workspace have in common."""

    store: ObjectStore
    machine: MachineView
    history: CopyGitDir
    dependencies: Dependencies
    homes: PackageCaches
    submodules: Submodules
    installs: int = 0
    preparing: threading.Lock = field(default_factory=threading.Lock)
    """Several specialists can start their first command at the same moment."""


class WorkCopy:
    base: str
    """The commit that the copy was opened on."""

    def __init__(self, shared: CopyResources, folder: Path) -> None:
        self._shared = shared
        self._tree = WorkTree(shared.store, folder)
        self._private = folder / "private"
        self._installs_seen = -1
        self._has_run = True
        # A large tree is slow to go through, so that waits until a command needs the files.
        self._pending: str | None = None
        self._known: TreeSnapshot | None = None
        self._written: set[str] = set()
        self._on_disk: tuple[str, str, int] | None = None

    def start(self, base: str, rev: str) -> None:
        self.base = base
        self.reset(rev)

    def reset(self, rev: str) -> None:
        """The files become those of `rev`, and nothing that a command did remains."""
        self._pending = self._shared.store.tree(rev)
        self._known, self._written = TreeSnapshot(self._pending), set()
        if self._has_run:
            recreate_folder(self._private)
            for name in ("home", "tmp", "caches"):
                (self._private / name).mkdir()
        self._has_run, self._installs_seen = False, -1

    def snapshot(self) -> str:
        """The tree with the changes that belong in a commit."""
        return self._snapshot().tree

    def left_out(self) -> tuple[str, ...]:
        """What the snapshot lacks and somebody may miss, such as a new `build/` folder."""
        return self._snapshot().left_out

    def mark_as_source(self, path: str) -> None:
        """For a file that was written on purpose. `path` is as a command would name it."""
        root = self._shared.machine.root
        file = Path(os.path.normpath(root / path))
        if root in file.parents:
            self._written.add(str(file.relative_to(root)))
            self._known = None

    def sandbox(
        self, writable: bool = True, network: bool | None = None, limits: ProcessLimits = NO_LIMITS
    ) -> Sandbox:
        online = self._shared.machine.settings.network if network is None else network
        return self._sandbox(lambda common: self._plan(common, online), writable, limits)

    @contextmanager
    def installing(self) -> Iterator[Sandbox]:
        """With network. What it installs reaches every copy, so no role's files may be here."""
        shared = self._shared
        self._prepare(writable=True)
        shared.dependencies.add_generated(self._tree.path)
        shared.dependencies.lend(self._tree.path)
        try:
            yield self._sandbox(self._install_plan, True, NO_LIMITS)
        finally:
            self._keep_installed()
            shared.installs += 1

    def _snapshot(self) -> TreeSnapshot:
        if self._known is None:
            self._prepare(writable=False)
            provided = self._shared.dependencies.provided()
            self._known = self._tree.snapshot(self.base, provided, self._written)
        return self._known

    def _prepare(self, writable: bool) -> None:
        if self._pending:
            wanted = (self.base, self._pending, self._shared.installs)
            if self._on_disk != wanted:
                self._on_disk = None
                self._check_out(self._pending)
            self._on_disk, self._pending = wanted, None
        if writable:
            self._on_disk = self._known = None

    def _check_out(self, tree: str) -> None:
        history = self._shared.history
        with ThreadPoolExecutor(1) as meanwhile:
            packed = meanwhile.submit(history.add, self.base)
            self._tree.reset(tree)
            packed.result()
        history.write(self._tree.path / ".git", self.base, self._tree.index)

    def _sandbox(
        self, plan: Callable[[list[Mount]], SandboxPlan], writable: bool, limits: ProcessLimits
    ) -> Sandbox:
        machine, objects = self._shared.machine, self._shared.history.objects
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
            shared.homes.furnish(self._private / "home")
            self._installs_seen = shared.installs
        mounts = [
            *common,
            *shared.dependencies.mounts(work, machine.root, self._private / "caches"),
            *shared.submodules.mounts(self.base, work),
            *shared.homes.mounts(machine.home),
        ]
        env = _INSTALLED | (self._user_base() if shared.homes.has(PYTHON_USER_BASE) else {})
        if ".venv" in shared.dependencies.paths():
            path = env.get("PATH") or safe_search_path(machine.host.env)
            env["PATH"] = f"{machine.root}/.venv/bin:{path}"
        return machine.plan(self._private, mounts, env, machine.root, network)

    def _install_plan(self, common: list[Mount]) -> SandboxPlan:
        machine, private = self._shared.machine, self._shared.homes.installed.parent
        mounts = [*common, *self._shared.submodules.mounts(self.base, self._tree.path)]
        return machine.plan(private, mounts, self._user_base(), machine.root, network=True)

    def _user_base(self) -> dict[str, str]:
        machine = self._shared.machine
        base = machine.home / PYTHON_USER_BASE
        return {
            "PYTHONUSERBASE": str(base),
            "PATH": f"{base}/bin:{safe_search_path(machine.host.env)}",
        }

    def _keep_installed(self) -> None:
        dependencies, work = self._shared.dependencies, self._tree.path
        sanitize_folder(work)
        for path in self._tree.untracked("--directory"):
            if is_link_free(work, path) and dependencies.is_folder(work, path):
                dependencies.keep(work, path)
            elif is_readable(work / path / "CACHEDIR.TAG"):  # not worth copying for every reset
                remove(work / path)
        left = self._tree.untracked()
        source = self._tree.worth_keeping(self.base, left)
        published = set(source) - set(self._tree.held_back(source, set()))
        needed = (path for path in left if ".egg-info/" in path or not is_cache(path))
        dependencies.keep_generated(work, (path for path in needed if path not in published))
