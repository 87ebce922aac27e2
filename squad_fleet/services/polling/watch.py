"""The part of `squad watch` that takes the work for which this machine is capable."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial

from squad_fleet.automation.machines import routing
from squad_fleet.automation.machines.machine import GPU, Machine, MachineNeeds, machine_named
from squad_fleet.automation.machines.tasks import Task
from squad_fleet.core.errors import BadInput
from squad_fleet.fleet.polling.report import PollReport
from squad_fleet.github import issues, labels
from squad_fleet.github.tracking import TrackedIssue
from squad_fleet.pipeline.issue.intake import TRIGGER_LABEL, RunCause
from squad_fleet.services.context import Context, TrustedContext
from squad_fleet.services.issues import work_on_issue
from squad_fleet.services.machines import MachinePool
from squad_fleet.services.polling.poll import ClaimStep
from squad_fleet.services.unattended import as_news


def claim_step(context: Context, route_gpu: str | None) -> ClaimStep:
    return partial(
        _claim, _gpu_machine(context.trusted_or_local(), route_gpu) if route_gpu else None
    )


def _gpu_machine(context: TrustedContext, name: str) -> Machine:
    machines = MachinePool(context)
    machine = machine_named([*machines.described, machines.here], name, "--route-gpu")
    if not machine.has(GPU):
        raise BadInput(f"--route-gpu: {machine.name} has no gpu. Name a machine that lists one.")
    return machine


def _claim(for_gpu: Machine | None, context: TrustedContext, report: PollReport) -> Iterator[str]:
    claims = _WorkClaimer(MachinePool(context), for_gpu, report)
    for path, error in claims.machines.queue.faulty.items():
        report.failed(path, BadInput(str(error).removeprefix(f"{path}: ")))
    for task in claims.machines.queue.pending():
        with report.recording_failures(f"Task {task.id}"):
            yield from claims.take_task(task)
    for issue in report.issues_of(context.repo) or []:
        with report.recording_failures(issue.ref):
            yield from claims.take_issue(issue)


@dataclass(frozen=True)
class _WorkClaimer:
    machines: MachinePool
    for_gpu: Machine | None
    report: PollReport

    def take_task(self, task: Task) -> Iterator[str]:
        queue = self.machines.queue
        if chosen := self._choice(queue.needs(task)):
            queue.send_to(task, chosen)
            yield f"Task {task.id}: sent to {chosen}"
        if self._is_ours(queue.needs(task)):
            yield from as_news([self.machines.run(task)], self.report)

    def take_issue(self, issue: TrackedIssue) -> Iterator[str]:
        if not issue.has_label(TRIGGER_LABEL):
            return
        context, needs = self.machines.context, self.machines.needs_of(issue.labels, *self._own)
        if chosen := self._choice(needs):
            label = routing.MACHINE_LABEL + chosen
            labels.add(context.github, issues.get(context.github, issue.ref), [label])
            needs = replace(needs, machine=chosen)
            yield f"{issue.ref}: sent to {chosen}"
        if not needs.any_machine_will_do and self._is_ours(needs):
            context.require_model()
            ended = work_on_issue(context, issue.ref.number, RunCause())
            yield f"{issue.ref}: {ended.outcome}. {ended.pull_request_url or ended.reason}"

    @property
    def _own(self) -> list[Machine]:
        """This machine, if it has a description that is not committed."""
        here = self.machines.here
        return [here] if here.capabilities and here not in self.machines.described else []

    def _choice(self, needs: MachineNeeds) -> str | None:
        wanted = self.for_gpu
        is_open = GPU in needs.capabilities and needs.machine is None
        return wanted.name if wanted and is_open and not needs.unmet_by(wanted) else None

    def _is_ours(self, needs: MachineNeeds) -> bool:
        """Raises NoCapableMachine if it is nobody's."""
        if needs.unmet_by(self.machines.here):
            routing.route(needs, [*self.machines.described, *self._own])
            return False
        return True
