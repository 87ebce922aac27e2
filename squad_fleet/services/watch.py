"""`squad watch`: polling again and again, and taking the work that this machine can do."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from functools import partial

from squad_fleet.automation.machines import routing
from squad_fleet.automation.machines.routing import GPU, Machine, MachineNeeds, machine_named
from squad_fleet.automation.machines.tasks import Task
from squad_fleet.core.errors import BadInput, SquadError
from squad_fleet.fleet.polling.report import PollReport
from squad_fleet.github import issues, labels
from squad_fleet.github.tracking import TrackedIssue
from squad_fleet.pipeline.issue.intake import TRIGGER_LABEL, RunCause
from squad_fleet.services.context import Context, TrustedContext
from squad_fleet.services.issues import work_on_issue
from squad_fleet.services.machines import MachinePool
from squad_fleet.services.poll import outcome_lines, run_poll


def keep_polling(
    context: Context,
    pause: timedelta,
    *,
    whole_fleet: bool,
    orgs: Sequence[str],
    gpu_machine: str | None,
    show: Callable[[Context, PollReport], None],
) -> None:
    """Poll until interrupted, and give each report to `show`.

    An error ends the watch only in the first pass. A rate limit lengthens the pause.
    """
    host, is_first_pass = context.host, True

    def poll_once() -> datetime | None:
        with replace(context) as fresh:  # so that a long watch sees changes to the config
            for_gpu = _gpu_machine(fresh.trusted_or_local(), gpu_machine) if gpu_machine else None
            claim = partial(_claim_work, for_gpu)
            report = run_poll(fresh, whole_fleet=whole_fleet, orgs=orgs, claim=claim)
            show(fresh, report)
        return report.limited_until

    try:
        while True:
            limited_until = None
            try:
                limited_until = poll_once()
            except SquadError as error:
                if is_first_pass:
                    raise
                host.progress(f"squad: {error}")
            now, is_first_pass = host.clock.now(), False
            next_pass = max(now + pause, limited_until or now)
            host.progress(f"Next poll at {next_pass:%H:%M:%S} UTC.")
            host.clock.sleep((next_pass - now).total_seconds())
    except KeyboardInterrupt:
        host.progress("Stopped.")


def _gpu_machine(context: TrustedContext, name: str) -> Machine:
    machines = MachinePool(context)
    machine = machine_named([*machines.described, machines.here], name, "--route-gpu")
    if not machine.has(GPU):
        raise BadInput(f"--route-gpu: {machine.name} has no gpu. Name a machine that lists one.")
    return machine


def _claim_work(
    for_gpu: Machine | None, context: TrustedContext, report: PollReport
) -> Iterator[str]:
    claimer = _WorkClaimer(MachinePool(context), for_gpu, report)
    for path, error in claimer.machines.queue.faulty.items():
        report.record_failure(path, BadInput(str(error).removeprefix(f"{path}: ")))
    for task in claimer.machines.queue.pending():
        with report.recording_failures(f"Task {task.id}"):
            yield from claimer.take_task(task)
    for issue in report.issues_of(context.repo) or []:
        with report.recording_failures(issue.ref):
            yield from claimer.take_issue(issue)


@dataclass(frozen=True)
class _WorkClaimer:
    """What takes tasks and issues for this machine, and sends GPU work to `for_gpu`."""

    machines: MachinePool
    for_gpu: Machine | None
    report: PollReport

    def take_task(self, task: Task) -> Iterator[str]:
        """Assign the task if it wants a GPU, and run it if this machine can."""
        queue = self.machines.queue
        if chosen := self._gpu_choice(queue.needs(task)):
            queue.send_to(task, chosen)
            yield f"Task {task.id}: sent to {chosen}"
        if self._is_ours(queue.needs(task)):
            yield from outcome_lines([self.machines.run(task)], self.report)

    def take_issue(self, issue: TrackedIssue) -> Iterator[str]:
        """Assign a labelled issue if it wants a GPU, and work on it if it needs what we have."""
        if not issue.has_label(TRIGGER_LABEL):
            return
        context = self.machines.context
        needs = self.machines.needs_of(issue.labels, *self._uncommitted)
        if chosen := self._gpu_choice(needs):
            label = routing.MACHINE_LABEL + chosen
            labels.add(context.github, issues.get(context.github, issue.ref), [label])
            needs = replace(needs, machine=chosen)
            yield f"{issue.ref}: sent to {chosen}"
        if not needs.any_machine_will_do and self._is_ours(needs):
            context.require_model()
            ended = work_on_issue(context, issue.ref.number, RunCause())
            yield f"{issue.ref}: {ended.outcome}. {ended.pull_request_url or ended.reason}"

    @property
    def _uncommitted(self) -> list[Machine]:
        """This machine, if it has a description that is not committed."""
        here = self.machines.here
        return [here] if here.capabilities and here not in self.machines.described else []

    def _gpu_choice(self, needs: MachineNeeds) -> str | None:
        """Return the name of `for_gpu` if the work wants a GPU, has no machine yet and fits it."""
        wanted = self.for_gpu
        is_open = GPU in needs.capabilities and needs.machine is None
        return wanted.name if wanted and is_open and not needs.unmet_by(wanted) else None

    def _is_ours(self, needs: MachineNeeds) -> bool:
        """Tell whether this machine meets the needs. Raises NoCapableMachine if none does."""
        if needs.unmet_by(self.machines.here):
            routing.route(needs, [*self.machines.described, *self._uncommitted])
            return False
        return True
