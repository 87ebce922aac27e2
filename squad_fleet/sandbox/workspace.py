"""One run's private folder: the store, the copies and what was installed."""

import os
import subprocess
import threading
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from tempfile import mkdtemp
from typing import Self

from squad_fleet.core.host import Host
from squad_fleet.core.locks import locked
from squad_fleet.core.log import suppressed
from squad_fleet.git.checkout import Checkout
from squad_fleet.git.refs import LocalRefs
from squad_fleet.git.store import ObjectStore
from squad_fleet.sandbox.dependencies import Dependencies, PackageCaches
from squad_fleet.sandbox.machine import MachineView
from squad_fleet.sandbox.plan import SandboxLaunch, SandboxUnavailable
from squad_fleet.sandbox.process import BACKEND, NO_LIMITS, Sandbox, find_program, launch_in
from squad_fleet.sandbox.settings import SandboxSettings
from squad_fleet.sandbox.work_copy import CopyResources, WorkCopy
from squad_fleet.sandbox.worktree import CopyGitDir, Submodules

GPU_DEVICES = ["/dev/nvidia*", "/dev/dri", "/dev/kfd", "/dev/dxg"]

_PREFIX = "squad-work-"
_CLAIMED = ".claimed"
# The marker goes last, so that an interrupted removal is taken up again.
_REMOVE = 'rm -rf "$1"/* || { chmod -R u+rwX "$1"; rm -rf "$1"/*; } && rm -rf "$1"'
_REMOVAL_WAIT_SECONDS = 1


class Workspace:
    """The owner of a run's temporary files, which are removed when its context ends.

    Each part is made when it is first used.
    """

    def __init__(self, checkout: Checkout, host: Host, settings: SandboxSettings) -> None:
        self.checkout, self._settings, self.host = checkout, settings, host
        self._cleanup = ExitStack()
        self._idle: list[WorkCopy] = []
        self._devices: list[Path] = []

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self._cleanup.close()

    @property
    def settings(self) -> SandboxSettings:
        """What sandboxes may use. Setting it discards the copies and what was installed."""
        return self._settings

    @settings.setter
    def settings(self, settings: SandboxSettings) -> None:
        # Later copies start afresh; the store stays.
        self._settings, self._idle = settings, []
        for stale in ("dependencies", "_machine", "_shared"):
            vars(self).pop(stale, None)

    @cached_property
    def store(self) -> ObjectStore:
        """The private repository in which this run builds trees and commits."""
        store = ObjectStore(self._folder / "store", self.checkout, self.host)
        self._cleanup.callback(store.close)
        return store

    @cached_property
    def local_refs(self) -> LocalRefs:
        """The refs of the user's checkout."""
        return LocalRefs(self.store, self.checkout)

    @cached_property
    def dependencies(self) -> Dependencies:
        """The dependency folders that all copies share."""
        return Dependencies(self._new_folder(), self.checkout, self.settings.dependency_folders)

    def probe(self) -> None:
        """Run a command in the sandbox, or raise SandboxUnavailable with the fix."""
        program = find_program(self.host)
        plan = self._machine.plan(self._new_private(), [], {}, self._machine.home, network=False)
        try:
            Sandbox(plan.cwd, plan.cwd, program, lambda: plan, NO_LIMITS, 60).run(["true"])
        except SandboxUnavailable as error:
            raise SandboxUnavailable(f"{error} {BACKEND.REPAIR}") from error

    @contextmanager
    def copy(self, rev: str) -> Iterator[WorkCopy]:
        """Open a clean copy of `rev`, reusing an idle one if there is any.

        A tree, unlike a commit, is shown as a change on top of the checkout's head.
        """
        base = self.store.commit_id(
            rev if self.store.is_commit(rev) else self.checkout.require_head()
        )
        idle = self._idle
        copy = idle.pop() if idle else WorkCopy(self._shared, self._new_folder())
        copy.start(base, rev)
        yield copy
        idle.append(copy)

    @contextmanager
    def with_gpus(self, wanted: bool) -> Iterator[None]:
        """Let sandboxes use this machine's GPUs, if `wanted`, until the context ends."""
        found = (path for device in GPU_DEVICES for path in Path("/").glob(device.lstrip("/")))
        self._devices = sorted(found) if wanted else []
        try:
            yield
        finally:
            self._devices = []

    @contextmanager
    def server(
        self, argv: Sequence[str], secrets: Mapping[str, str], home: Path | None = None
    ) -> Iterator[SandboxLaunch]:
        """Plan the launch of a long-lived stdio server: network and `secrets`, but no copy.

        Its home directory is thrown away, unless `home` names a folder to keep it in.
        """
        private = self._new_private()
        if home:
            home.mkdir(mode=0o700, parents=True, exist_ok=True)
            (private / "home").rmdir()
            (private / "home").symlink_to(home)
        plan = self._machine.plan(private, [], {}, self._machine.home, network=True)
        launch = launch_in(find_program(self.host), plan, argv)
        yield replace(launch, env={**launch.env, **secrets})

    @cached_property
    def _folder(self) -> Path:
        env = self.host.env
        parent = Path(env.get("RUNNER_TEMP") or env.get("TMPDIR") or "/tmp").resolve()
        return self._cleanup.enter_context(_temporary_folder(parent))

    @cached_property
    def _machine(self) -> MachineView:
        environments = list(self.dependencies.from_checkout.values())
        return MachineView(
            self.host,
            self.settings,
            self.checkout.root,
            self._folder,
            environments,
            lambda: self._devices,
        )

    @cached_property
    def _shared(self) -> CopyResources:
        git_dir = CopyGitDir(self.store, self._new_folder(), self.checkout.object_format)
        caches = PackageCaches(self._new_private() / "home", self.host)
        submodules = Submodules(self.store, self.checkout, self._new_folder())
        return CopyResources(
            self.store, self._machine, git_dir, self.dependencies, caches, submodules
        )

    def _new_private(self) -> Path:
        folder = self._new_folder()
        for name in ("home", "tmp"):
            (folder / name).mkdir()
        return folder

    def _new_folder(self) -> Path:
        return Path(mkdtemp(dir=self._folder))


@contextmanager
def _temporary_folder(parent: Path) -> Iterator[Path]:
    """Make a private folder that goes even if its run is killed: the next run removes it."""
    for abandoned in parent.glob(f"{_PREFIX}*"):
        with suppressed(OSError, because="it is not ours, or its run is alive"):
            if not abandoned.is_symlink() and (abandoned / _CLAIMED).stat().st_uid == os.getuid():
                with locked(abandoned, when_busy=_refuse_to_wait) as lock:
                    _remove(abandoned, lock)
    folder = Path(mkdtemp(prefix=_PREFIX, dir=parent))
    with locked(folder) as lock:
        try:
            (folder / _CLAIMED).touch()
            yield folder
        finally:
            _remove(folder, lock)


def _refuse_to_wait() -> None:
    raise BlockingIOError


def _remove(folder: Path, lock: int) -> None:
    """Delete a folder in a process that goes on without us, since it can take minutes."""
    removal = subprocess.Popen(
        ["/bin/sh", "-c", _REMOVE, "remove", folder],
        env={"PATH": os.defpath},
        cwd="/",
        stdin=lock,  # it keeps the lock until it is done
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
    )
    waiting = threading.Thread(target=removal.wait, daemon=True)
    waiting.start()
    waiting.join(_REMOVAL_WAIT_SECONDS)
