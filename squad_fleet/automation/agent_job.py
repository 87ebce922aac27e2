"""The work of one firing: ask the policy, run each agent in the sandbox, deliver their files."""

import json
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass

from pydantic import BaseModel, Field

from squad_fleet.agent.loop import run_agent
from squad_fleet.agent.meter import CapReached, Meter
from squad_fleet.agent.model import Model
from squad_fleet.agent.sandbox_tools import reading_tools, writing_tools
from squad_fleet.agent.spec import AgentSpec
from squad_fleet.agent.tools import Tool
from squad_fleet.automation.catalog import SquadAutomation
from squad_fleet.automation.firings import Firing
from squad_fleet.automation.profiles import AgentProfile
from squad_fleet.core.errors import BadInput, Refused, SquadError, Unfinished
from squad_fleet.core.gate import AGENT_READS, AGENT_WRITES, TRIGGER_FIRE, Gate, PolicyAction
from squad_fleet.core.templates import prompt, render
from squad_fleet.core.text import head_and_tail
from squad_fleet.jobs.lease import Lease, LeaseLost
from squad_fleet.jobs.outcome import JobOutcome
from squad_fleet.jobs.pending_change import CheckpointStore, PendingChange, WorkNote
from squad_fleet.jobs.publishing import BRANCH_PREFIX, Publication, Publisher
from squad_fleet.sandbox.workspace import Workspace

_PACKAGE = "automation"
_LONGEST_REPORT = 8000


class AgentFailed(SquadError):
    """It may have cost money, so it is not tried for ever."""


class Findings(BaseModel):
    report: str = Field(description="What you found and what you changed, in a few sentences.")


@dataclass(frozen=True)
class AgentResources:
    """What the agents of one squad work with. The costly parts are opened only when one runs."""

    workspace: Workspace
    gate: Gate
    model: Callable[[], Model]
    spending: Callable[[], AbstractContextManager[Meter]]
    tools: Callable[[], AbstractContextManager[Sequence[Tool]]]
    profiles: Callable[[], list[AgentProfile]]


@dataclass(frozen=True)
class AgentJob:
    job: SquadAutomation
    firing: Firing
    means: AgentResources
    shelf: CheckpointStore
    delivery: Publisher
    is_open: Callable[[], bool]

    def run(self) -> JobOutcome:
        job, store = self.job, self.shelf.store
        work = self.shelf.finished(self.firing.key) or self._produce()
        url = ""
        if work.tree != store.tree(work.base):
            url = self.delivery.deliver(self._parcel(work), self.means.gate)
        said = [f"{note.by}: {note.text}" for note in work.notes]
        if work.left_out:
            said.append(
                f"Changes to {', '.join(work.left_out)} were not allowed, and are left out."
            )
        detail = " ".join(said)
        if work.succeeded:
            return JobOutcome(job.name, "done", detail, url)
        return JobOutcome(job.name, "failed", detail, url, AgentFailed(f"{detail} {url}".strip()))

    def _produce(self) -> PendingChange:
        if self.job.kind == "trigger":
            firing = PolicyAction(TRIGGER_FIRE, f"Fire the trigger {self.job.name}", self._occasion)
            with self.means.gate.permit(firing):
                self._check_means()
        else:
            self._check_means()
        with self.shelf.claim(self.firing.key) as lease:
            if not self.is_open():
                raise LeaseLost("Another run has just finished this.")
            work = self.shelf.proposal_in(lease.files)
            return work if work.complete else self._run_agents(lease, work)

    def _check_means(self) -> None:
        self.means.model()
        self.means.workspace.probe()

    def _run_agents(self, lease: Lease, work: PendingChange) -> PendingChange:
        means, job, store, secrets = self.means, self.job, self.shelf.store, self.shelf.host.secrets
        finished = {note.by for note in work.notes}
        waiting = [profile for profile in means.profiles() if profile.agent.name not in finished]
        action = AGENT_READS if job.squad.context.read_only else AGENT_WRITES
        start = PolicyAction(action, f"Run the agents of {job.name}", self._occasion)
        with means.gate.permit(start), means.spending() as meter, means.tools() as tools:
            for profile in waiting:
                before = meter.usage.dollars
                note, tree = self._turn(profile, work, meter, tools, lease)
                work = work.with_changes(store, tree, profile.may_write, secrets).with_note(
                    note,
                    complete=profile is waiting[-1] or not note.succeeded,
                    dollars=meter.usage.dollars - before,
                )
                self.shelf.save(lease, work)
                if work.complete:
                    break
        return work

    def _turn(
        self,
        profile: AgentProfile,
        work: PendingChange,
        meter: Meter,
        tools: Sequence[Tool],
        lease: Lease,
    ) -> tuple[WorkNote, str]:
        """What the agent said, and the tree as it left it."""
        host, name, writes = (
            self.shelf.host,
            profile.agent.name,
            not profile.squad.context.read_only,
        )
        calls_before = meter.usage.calls
        with self.means.workspace.copy(work.base) as copy:
            if work.notes:
                copy.reset(work.tree)
            sandbox = copy.sandbox(writable=writes)
            brief = AgentSpec(
                name,
                prompt(_PACKAGE, "system", profile=profile),
                prompt(_PACKAGE, "task", occasion=self._occasion, notes=work.notes),
                Findings,
                tools=[*(writing_tools if writes else reading_tools)(sandbox), *tools],
                model=profile.model,
                effort=profile.effort,
                progress=lambda line: host.progress(f"{name}: {line}"),
                before_call=lease.renew,
            )
            try:
                text, succeeded = run_agent(self.means.model(), meter, brief).report, True
            except CapReached as cap:
                if meter.usage.calls == calls_before and cap.cap == "allowance":
                    raise  # nothing is lost by waiting for the budget
                text, succeeded = f"Stopped before it had finished. {cap}", False
            except (BadInput, Refused, Unfinished):
                raise
            except SquadError as error:
                raise AgentFailed(str(error)) from error
            text = head_and_tail(host.secrets.redact(text), _LONGEST_REPORT)
            return WorkNote(by=name, text=text, succeeded=succeeded), copy.snapshot()

    @property
    def _occasion(self) -> str:
        """Why the agents run. An approval holds for exactly this."""
        context = [f"{name}: {json.dumps(v, default=str)}" for name, v in self.job.context.items()]
        return prompt(_PACKAGE, "occasion", job=self.job, firing=self.firing, context=context)

    def _parcel(self, work: PendingChange) -> Publication:
        job, firing = self.job, self.firing
        branch = f"{BRANCH_PREFIX}{job.key}/{firing.fired_at:%Y%m%d-%H%M}-{firing.number}"
        title = f"{job.name}, {firing.fired_at:%Y-%m-%d %H:%M} UTC"
        text = render(_PACKAGE, "reports", job=job, notes=work.notes)
        return Publication(work, branch, title, text)
