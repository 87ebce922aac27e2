"""Runs a task's command in the sandbox, under limits, and makes a proposal of its result."""

import math
import shutil
from dataclasses import dataclass
from datetime import timedelta
from pathlib import Path

from squad_fleet.automation.machines.commands import arguments_of
from squad_fleet.automation.machines.machine import GPU, Machine
from squad_fleet.automation.machines.tasks import Artifact, Task, TaskResult
from squad_fleet.automation.settings import MachineSettings
from squad_fleet.core.files import MEGABYTE
from squad_fleet.core.secrets import SecretFound
from squad_fleet.jobs.proposal import PendingChange, WorkNote
from squad_fleet.sandbox.process import CommandResult
from squad_fleet.sandbox.sandbox import ProcessLimits
from squad_fleet.sandbox.workspace import Workspace

_LARGEST_PROPOSED_FILE = 10 * MEGABYTE


@dataclass(frozen=True)
class TaskExecution:
    task: Task
    machine: Machine
    settings: MachineSettings
    workspace: Workspace
    artifacts: Path
    """Where this machine keeps what is not for the repository."""

    @property
    def time_limit(self) -> timedelta:
        return timedelta(minutes=self.task.timeout_override_min or self.settings.minutes)

    def run(self, work: PendingChange) -> PendingChange:
        host, store = self.workspace.host, self.workspace.store
        started, arguments = host.clock.now(), arguments_of(self.task.payload.command)
        gpus = self.workspace.with_gpus(GPU in self.task.needs.capabilities)
        with gpus, self.workspace.copy(work.base) as copy:
            sandbox = copy.sandbox(limits=self._limits)
            env = {"SQUAD_ARTIFACTS": str(sandbox.scratch), "OMP_NUM_THREADS": str(self._cores)}
            done = sandbox.run(arguments, self.time_limit.total_seconds(), env=env, merge=False)
            tree = self._without_large_files(work.tree, copy.snapshot())
            self._keep_artifacts(sandbox.scratch)
        result = TaskResult(
            id=self.task.id,
            target_machine=self.machine.name,
            started_at=started,
            completed_at=host.clock.now(),
            status="timeout" if done.timed_out else "completed" if done.ok else "failed",
            exit_code=done.status,
            stdout=host.secrets.redact(done.output),
            stderr=host.secrets.redact(done.errors),
            duration_seconds=round(done.seconds, 1),
            artifacts=self._listed_artifacts(),
        )
        said = self._summary(done)
        try:
            work = work.with_changes(store, tree, lambda _: True, host.secrets)
        except SecretFound as error:
            said += f" Its changes to the repository are left out. {error}"
        tree = store.with_files(work.tree, {self.task.result_path: result.as_yaml()})
        note = WorkNote(by=self.machine.name, text=said, succeeded=done.ok)
        return work.model_copy(update={"tree": tree}).with_note(note, complete=True)

    @property
    def _cores(self) -> int:
        return self.task.payload.resources.cpu_cores or self.settings.cpu_cores

    @property
    def _limits(self) -> ProcessLimits:
        memory_gb = self.task.payload.resources.memory_gb or self.settings.memory_gb
        return ProcessLimits(
            memory_mb=math.ceil(memory_gb * 1024),
            cpu_seconds=math.ceil(self.time_limit.total_seconds() * self._cores) + 1,
            file_mb=math.ceil(self.settings.file_gb * 1024),
        )

    def _without_large_files(self, before: str, tree: str) -> str:
        """Those become artifacts."""
        store, large = self.workspace.store, []
        for change in store.changes(before, tree, renames=False):
            if change.new and len(data := store.blob(change.new.id)) > _LARGEST_PROPOSED_FILE:
                self._place(change.path).write_bytes(data)
                large.append(change.path)
        return store.restore(tree, before, large)

    def _keep_artifacts(self, scratch: Path) -> None:
        for file in sorted(scratch.rglob("*")):
            if file.is_file() and file.resolve() == scratch.resolve() / file.relative_to(scratch):
                shutil.copyfile(file, self._place(file.relative_to(scratch).as_posix()))

    def _place(self, path: str) -> Path:
        (self.artifacts / path).parent.mkdir(parents=True, exist_ok=True)
        return self.artifacts / path

    def _listed_artifacts(self) -> list[Artifact]:
        host = self.workspace.host
        return [
            Artifact(
                path=host.secrets.redact(str(file).replace(f"{host.home}/", "~/", 1)),
                type=file.suffix.removeprefix("."),
                size_mb=round(file.stat().st_size / MEGABYTE, 3),
            )
            for file in sorted(self.artifacts.rglob("*"))
            if file.is_file()
        ]

    def _summary(self, done: CommandResult) -> str:
        if done.timed_out:
            minutes = self.time_limit / timedelta(minutes=1)
            return f"It was stopped on {self.machine.name} after {minutes:g} minutes."
        return f"It ran on {self.machine.name}, and exited with status {done.status}."
