"""Takes one task from its claim to its delivered result."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import timedelta

from squad_fleet.automation.machines.commands import arguments_of, require_allowed
from squad_fleet.automation.machines.job import TaskExecution
from squad_fleet.automation.machines.queue import TaskQueue
from squad_fleet.automation.machines.routing import NoCapableMachine
from squad_fleet.automation.machines.tasks import Task
from squad_fleet.core.errors import SquadError
from squad_fleet.core.gate import Gate
from squad_fleet.core.templates import render
from squad_fleet.jobs.lease import LeaseLost
from squad_fleet.jobs.outcome import FINAL_STATES, JobOutcome
from squad_fleet.jobs.pending_change import CheckpointStore
from squad_fleet.jobs.proposal import PendingChange
from squad_fleet.jobs.publishing import BRANCH_PREFIX, Publication, Publisher, ResumableGate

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
