"""Runs a task's command in the sandbox, under limits, and makes a proposal of its result."""

import math
import shutil
from collections.abc import Callable
from dataclasses import dataclass
from datetime import timedelta
from pathlib import Path

from squad_fleet.automation.machines.machine import GPU, Machine
from squad_fleet.automation.machines.queue import TaskQueue
from squad_fleet.automation.machines.routing import NoCapableMachine
from squad_fleet.automation.machines.tasks import (
    Artifact,
    Task,
    TaskResult,
    arguments_of,
    require_allowed,
)
from squad_fleet.automation.settings import MachineSettings
from squad_fleet.core.errors import SquadError
from squad_fleet.core.files import MEGABYTE
from squad_fleet.core.gate import Gate
from squad_fleet.core.secrets import SecretFound
from squad_fleet.core.templates import render
from squad_fleet.jobs.lease import LeaseLost
from squad_fleet.jobs.outcome import FINAL_STATES, JobOutcome
from squad_fleet.jobs.pending_change import CheckpointStore, PendingChange, WorkNote
from squad_fleet.jobs.publishing import BRANCH_PREFIX, Publication, Publisher, ResumableGate
from squad_fleet.sandbox.process import CommandResult, ProcessLimits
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


# SEAM: Takes one task from its claim to its delivered result.
_TIME_TO_SAVE = timedelta(minutes=30)


@dataclass(frozen=True)
class MachineJob:
    queue: TaskQueue
    shelf: CheckpointStore
    delivery: Publisher
    gate: Gate
    execution: Callable[[Task], TaskExecution]

    def run(self, task: Task) -> JobOutcome:
        """A task that has ended gives its outcome again."""
        outcome = self.queue.ending(task) or self._attempt(task)
        self.shelf.clear(self._ended)
        return outcome

    def _attempt(self, task: Task) -> JobOutcome:
        try:
            outcome = self._deliver(task, self.shelf.finished(task.key) or self._execute(task))
        except SquadError as error:
            outcome = JobOutcome.stopped_by(task.id, error)
        if outcome.state in FINAL_STATES:
            self.queue.end(task, outcome)
        return outcome

    def _execute(self, task: Task) -> PendingChange:
        execution = self.execution(task)
        require_allowed(arguments_of(task.payload.command), execution.settings.allow)
        if unmet := self.queue.needs(task).unmet_by(execution.machine):
            raise NoCapableMachine(
                f"This machine, {execution.machine.name}, {' and '.join(unmet)}. "
                "Run the task on one that is capable: see `squad task list`."
            )
        execution.workspace.probe()
        with self.shelf.claim(task.key, execution.time_limit + _TIME_TO_SAVE) as lease:
            self.queue.refresh()
            if self.queue.ending(task):
                raise LeaseLost("Another machine has just finished this.")
            if not (work := self.shelf.proposal_in(lease.files)).complete:
                work = execution.run(work)
                self.shelf.save(lease, work)
            return work

    def _deliver(self, task: Task, work: PendingChange) -> JobOutcome:
        said = work.notes[0].text
        text = render("automation", "result", task=task, said=said)
        parcel = Publication(
            work, f"{BRANCH_PREFIX}tasks/{task.key}", f"Result of the task {task.id}", text
        )
        url = self.delivery.deliver(parcel, ResumableGate(self.gate, {"task": task.id}))
        if work.succeeded:
            return JobOutcome(task.id, "done", said, url)
        return JobOutcome(task.id, "failed", said, url, SquadError(f"{said} See {url}"))

    def _ended(self) -> set[str]:
        return {task.key for task in self.queue.tasks if self.queue.ending(task)}
