"""Cross-machine work: choosing a capable machine for an issue or a task, and running tasks."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property

from squad_fleet.automation.machines import routing, tasks
from squad_fleet.automation.machines.job import MachineJob, TaskExecution
from squad_fleet.automation.machines.routing import Machine, MachineNeeds, Route
from squad_fleet.automation.machines.tasks import Task, TaskQueue
from squad_fleet.automation.settings import MachineSettings
from squad_fleet.core.errors import SquadError
from squad_fleet.core.files import Files
from squad_fleet.jobs.outcome import JobOutcome
from squad_fleet.services.context import TrustedContext
from squad_fleet.services.governance import gate_for, record_store_for
from squad_fleet.services.jobs import checkpoint_store_for, publisher_for

TASK_REFS = "refs/squad/tasks/"


def route_issue(context: TrustedContext, labels: Iterable[str]) -> Route:
    """Choose the machine that an issue with these labels needs."""
    machines = MachinePool(context)
    return routing.route(machines.needs_of(labels), machines.described)


def route_task(context: TrustedContext, id: str) -> Route:
    """Choose the machine for the task with this id."""
    machines = MachinePool(context)
    return machines.route(machines.queue.named(id))


def run_task(context: TrustedContext, id: str) -> JobOutcome:
    """Run the task with this id on this machine, and publish its result."""
    machines = MachinePool(context)
    return machines.run(machines.queue.named(id))


def task_rows(context: TrustedContext) -> Iterator[dict[str, str]]:
    """Yield a row of `squad task list` for each task, and for each file that cannot be used."""
    machines = MachinePool(context)
    for task in machines.queue.tasks:
        if outcome := machines.queue.outcome_of(task):
            state, detail = str(outcome.state), f"{outcome.detail} {outcome.url}".strip()
        else:
            state, detail = "pending", str(machines.route_or_error(task))
        yield {"id": task.id, "state": state, "detail": detail}
    for path, error in machines.queue.faulty.items():
        yield {"id": path, "state": "invalid", "detail": str(error)}


@dataclass
class MachinePool:
    """The machines and tasks of the default branch, as this machine sees them."""

    context: TrustedContext

    @cached_property
    def described(self) -> list[Machine]:
        """The machines that the default branch describes."""
        return routing.read_machines(self._files, routing.machine_paths(self._files))

    @cached_property
    def here(self) -> Machine:
        """This machine, whether or not it is among those described."""
        context = self.context
        return routing.this_machine(context.host, context.root, self._files, self.described)

    @cached_property
    def queue(self) -> TaskQueue:
        """The default branch's tasks, with what has become of each."""
        return TaskQueue(self.context.host, self._files, record_store_for(self.context))

    def needs_of(self, labels: Iterable[str], *more: Machine) -> MachineNeeds:
        """Work out what an issue's labels ask of a machine, knowing `more` machines too."""
        known = [*self.described, *more]
        return routing.needs_of_issue(labels, known, self.context.config.machines)

    def route(self, task: Task) -> Route:
        """Choose a machine for the task. Raises if its command is not allowed, or none fits."""
        tasks.require_allowed(tasks.arguments_of(task.payload.command), self._settings.allow)
        return routing.route(self.queue.needs(task), self.described)

    def route_or_error(self, task: Task) -> Route | SquadError:
        """Choose a machine for the task, or return the reason that there is none."""
        try:
            return self.route(task)
        except SquadError as error:
            return error

    def pending_routes(self) -> dict[str, Route | SquadError]:
        """Map each waiting task to its route or why it has none, and each bad file to its fault."""
        routes = {task.id: self.route_or_error(task) for task in self.queue.pending()}
        return {**routes, **self.queue.faulty}

    def run(self, task: Task) -> JobOutcome:
        """Claim the task, run it here and publish its result."""
        context = self.context
        checkpoints, publisher = checkpoint_store_for(context, TASK_REFS), publisher_for(context)
        gate = gate_for(context)
        return MachineJob(checkpoints, publisher, task, self.queue, gate, self._execution).run()

    @cached_property
    def _files(self) -> Files:
        return self.context.workspace.store.files(self.context.head)

    @cached_property
    def _settings(self) -> MachineSettings:
        return tasks.with_queue_config(self.context.config.machines, self._files)

    def _execution(self, task: Task) -> TaskExecution:
        host, machine = self.context.host, self.here
        is_unknown = machine.name not in {each.name for each in self.described}
        if self.context.in_workflow and is_unknown and (route := self.route(task)).runs_on:
            machine = next(each for each in self.described if each.name == route.machine)
        project = self.context.known_repo or self.context.root.name
        artifacts = host.data_dir / "artifacts" / project / task.key
        return TaskExecution(task, machine, self._settings, self.context.workspace, artifacts)
