"""The queue of cross-machine tasks: which wait, for which machine, and how the others ended."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal

from squad_fleet.automation.machines.machine import MachineNeeds
from squad_fleet.automation.machines.tasks import TASKS, Task, read_tasks
from squad_fleet.core.errors import BadInput, SquadError
from squad_fleet.core.files import Files
from squad_fleet.core.host import Host
from squad_fleet.core.text import suggestion
from squad_fleet.governance.records import (
    AUDIT,
    AuditEntry,
    RecordKind,
    RecordSnapshot,
    RecordStore,
    StateRecord,
)
from squad_fleet.jobs.outcome import JobOutcome


class MachineTaskRecord(StateRecord):
    """A stored step of one attempt at a task: it was routed to a machine, or it ended."""

    task: str
    attempt: str
    """The `Task.key` of the attempt that it is about."""
    state: Literal["routed", "done", "failed", "denied"]
    machine: str = ""
    detail: str = ""
    url: str = ""


TASK_RECORDS = RecordKind("tasks", MachineTaskRecord, lambda record: record.task.lower())


@dataclass
class TaskQueue:
    """The task files, together with what we have recorded about them.

    The files belong to people and are never edited: our part is in the state ref. `tasks` holds
    those that could be read, and `faulty` the error of each other file.
    """

    host: Host
    files: Files
    record_store: RecordStore

    def __post_init__(self) -> None:
        self.tasks, self.faulty = read_tasks(self.files)

    @cached_property
    def _snapshot(self) -> RecordSnapshot:
        return self.record_store.read()

    def refresh(self) -> None:
        """Forget the records that were read, so that the next use sees other machines' work."""
        vars(self).pop("_snapshot", None)

    def named(self, id: str) -> Task:
        """Find a task by its id, in any letter case. If its file is faulty, raise that error."""
        known = {task.id.lower(): task for task in self.tasks}
        if task := known.get(id.strip().lower()):
            return task
        for path, error in self.faulty.items():
            if id.lower() in path.lower():
                raise error
        hint = suggestion(id, known) or " See `squad task list`."
        raise BadInput(f"There is no task {id} in {TASKS}/ on the default branch.{hint}")

    def pending(self) -> list[Task]:
        """List the tasks that still have to run, the most urgent first."""
        return [task for task in self.tasks if not self.ending(task)]

    def ending(self, task: Task) -> JobOutcome | None:
        """Return how the task's present attempt ended, or None if it still has to run."""
        if task.status != "pending":
            return JobOutcome(task.id, "skipped", f"Its status is {task.status}.")
        if not self._records(task) and not task.retry_count and self.files.read(task.result_path):
            return JobOutcome(task.id, "skipped", f"It has a result in {task.result_path}.")
        for record in self._records(task):
            if record.attempt == task.key and record.state != "routed":
                error = None if record.state == "done" else SquadError(record.detail)
                return JobOutcome(task.id, record.state, record.detail, record.url, error)
        return None

    def needs(self, task: Task) -> MachineNeeds:
        """Return the task's needs, with the machine that `--route-gpu` chose if it names none."""
        routed = (r for r in self._records(task) if (r.attempt, r.state) == (task.key, "routed"))
        chosen = next((record.machine for record in routed), None)
        return replace(task.needs, machine=task.needs.machine or chosen)

    def send_to(self, task: Task, machine: str) -> None:
        """Record the machine that was chosen for the task. The first choice stands."""
        self._append(task, "routed", state="routed", machine=machine)

    def end(self, task: Task, outcome: JobOutcome) -> None:
        """Record how the task's present attempt ended, without secrets."""
        detail = self.host.secrets.redact(outcome.detail)
        self._append(task, "ended", state=outcome.state, detail=detail, url=outcome.url)

    def _records(self, task: Task) -> list[MachineTaskRecord]:
        return self._snapshot.read(TASK_RECORDS, task.id.lower())

    def _append(self, task: Task, step: str, **fields: str) -> None:
        identity = {"id": f"{task.key}.{step}", "at": self.host.clock.now()}
        record = MachineTaskRecord.model_validate(
            identity | fields | {"task": task.id, "attempt": task.key}
        )
        detail = f"{record.machine} {record.detail} {record.url}".strip()
        about = {"event": record.state, "subject": f"task {task.id}", "detail": detail}

        def append(snapshot: RecordSnapshot) -> None:
            if snapshot.append(TASK_RECORDS, record):
                snapshot.append(AUDIT, AuditEntry.model_validate(identity | about))

        self.record_store.update(f"Record {task.key} as {record.state}", append)
        self.refresh()
