"""What the local tasks of one command share: its budget, and the set-up of their tests."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path

from squad_fleet.agent.loop import run_agent
from squad_fleet.agent.meter import Allowance
from squad_fleet.agent.settings import role_key
from squad_fleet.agent.spec import AgentSpec
from squad_fleet.core.files import read_text
from squad_fleet.core.locks import locked
from squad_fleet.jobs.runner import Checkpointer
from squad_fleet.pipeline.local import requests
from squad_fleet.pipeline.local.branches import LocalBranches
from squad_fleet.pipeline.local.external_edits import UncommittedChanges
from squad_fleet.pipeline.local.flow import LocalFlow, LocalTaskWorker, RunExtent
from squad_fleet.pipeline.local.folder import CONFIG, SquadFolder, parse_contextkit_config
from squad_fleet.pipeline.local.report import LocalReport
from squad_fleet.pipeline.local.requests import tasks_in
from squad_fleet.pipeline.local.spec import find_spec, parse_spec
from squad_fleet.pipeline.local.spec_batch import SpecBatch
from squad_fleet.pipeline.local.task import read_images
from squad_fleet.pipeline.local.task_list import TaskList, settle_mixed_state
from squad_fleet.pipeline.pipeline import Pipeline
from squad_fleet.pipeline.roles import DEVELOPER, PEER_REVIEWER, REVIEWER, TESTER, Role, role_named
from squad_fleet.pipeline.run import PipelineRun
from squad_fleet.services.context import Context
from squad_fleet.services.governance import spending
from squad_fleet.services.pipeline import open_pipeline, working_change_for
from squad_fleet.verification.evidence import Evidence
from squad_fleet.verification.verifier import Verifier


@dataclass
class TaskRunner:
    context: Context
    docket: TaskList
    scoped: bool = False
    _spent: float = 0.0
    _verifier: Verifier | None = None

    @contextmanager
    def pipeline(self, run: PipelineRun, keeper: Checkpointer) -> Iterator[Pipeline]:
        site = working_change_for(self.context, run, self._shared(run.progress.base), self.scoped)
        before = run.progress.usage.dollars
        try:
            with open_pipeline(self.context, site, keeper, limit=self._left()) as pipeline:
                yield pipeline
        finally:
            self._spent += run.progress.usage.dollars - before

    def full_suite(self, base: str, tip: str) -> Evidence:
        self.context.host.progress("Running the full test suite")
        verifier = self._shared(tip)
        verifier.prepare()
        return verifier.verify(tip, [], since=base)

    def agreed_in(self, source: str, yes: bool) -> list[str]:
        def ask(brief: AgentSpec[requests.Agreement]) -> requests.Agreement:
            with spending(self.context, "task") as meter:
                agreement = run_agent(self.context.model, meter, brief)
                self._spent += meter.usage.dollars
            return agreement

        host = self.context.host
        tasks = requests.agreed_tasks(host, requests.read_conversation(host, source), ask)
        requests.confirm_tasks(host, tasks, yes)
        return tasks

    def _shared(self, base: str) -> Verifier:
        """An earlier task may have added packages, or given the project its first tests."""
        context, tasks = self.context, map(self.docket.load, self.docket.names())
        packages = [package for task in tasks for package in task.run.progress.packages]
        fresh = Verifier(context.workspace, context.config, base, context.checkout.head, packages)
        if not self._verifier or self._verifier.commands != fresh.commands:
            self._verifier = fresh
        return self._verifier

    def _left(self) -> Allowance:
        left = max(self.context.config.budget - self._spent, 0)
        return Allowance(left, "this command's budget", "Go on with `squad run`.")


# SEAM: Puts together a run on tasks in the user's own checkout.
@dataclass(frozen=True)
class LocalRunOptions:
    """What was typed. An empty one goes on with the tasks that are there."""

    tasks: list[str] = field(default_factory=list)
    spec: str | None = None
    conversation: str | None = None
    images: list[Path] = field(default_factory=list)
    until: str | None = None
    role: str | None = None
    yes: bool = False

    @property
    def stretch(self) -> RunExtent:
        if self.role is not None:
            return RunExtent(role_named(self.role), alone=True)
        return RunExtent(None if self.until is None else role_named(self.until))


def work_locally(context: Context, order: LocalRunOptions) -> LocalReport:
    host, stretch = context.host, order.stretch
    context.checkout.require_head()
    requests, assets = tasks_in(order.tasks), read_images([host.cwd / f for f in order.images])
    has_requests = bool(requests) or order.conversation is not None
    docket = TaskList(host, SquadFolder(context.checkout.root))
    with locked(
        docket.folder.root, lambda: host.progress("Waiting for another run in this checkout")
    ):
        settle_mixed_state(docket, offer_reset=has_requests or order.spec is not None)
        if not has_requests and (batch := _spec_batch(context, docket, order.spec)):
            with _with_cheap_model(context, (REVIEWER, PEER_REVIEWER)) as context:
                return _build(context, batch, stretch, assets)
        if not has_requests:
            docket.require_tasks(directive=order.tasks[0] if order.tasks else "")
        preferences = parse_contextkit_config(docket.folder.read(CONFIG) or "")
        cheap_roles = (DEVELOPER, TESTER) if preferences.model_routing else ()
        with _with_cheap_model(context, cheap_roles) as context:
            runner = TaskRunner(context, docket)
            if order.conversation is not None:
                requests += runner.agreed_in(order.conversation, order.yes)
            docket.add(requests, assets, context.checkout)
            flow = _flow(runner, docket, dict.fromkeys(docket.names(), ()))
            return flow.run(stretch, preferences.checkpoints, retry=not has_requests)


def _build(
    context: Context, batch: SpecBatch, stretch: RunExtent, assets: dict[str, bytes]
) -> LocalReport:
    runner = TaskRunner(context, batch.docket, scoped=True)
    flow = _flow(runner, batch.docket, batch.ensure())
    batch.docket.attach(assets)
    report = flow.run(stretch, checkpoints=(), retry=True)
    if report.batch_tip and report.has_come_to_rest:
        base = flow.worker.branches.batch_base()
        report.full_suite = runner.full_suite(base, tip=report.batch_tip[1])
    return report


def _flow(runner: TaskRunner, docket: TaskList, needs: Mapping[str, Sequence[str]]) -> LocalFlow:
    workspace = runner.context.workspace
    uncommitted = UncommittedChanges(workspace.checkout, workspace.store)
    worker = LocalTaskWorker(
        docket.host, LocalBranches(workspace, docket.folder), uncommitted, runner.pipeline
    )
    return LocalFlow(docket, worker, needs)


def _spec_batch(context: Context, docket: TaskList, scope: str | None) -> SpecBatch | None:
    root, manifest = docket.folder.root, docket.manifest
    if scope is not None:
        path = find_spec(root, context.host.cwd, scope)
    elif manifest and (scope := manifest.field("source-spec") or manifest.field("scope")):
        path = find_spec(root, root, scope)
    else:
        return None
    spec = parse_spec(read_text(context.files, path) or "", path)
    return SpecBatch(docket, context.checkout, spec, path)


@contextmanager
def _with_cheap_model(context: Context, roles: Sequence[Role]) -> Iterator[Context]:
    """Open a context in which `roles` use the cheap model, unless the config names theirs."""
    config = context.config
    models = {role_key(role.name): config.cheap_model for role in roles} | config.models
    with replace(context, overrides={**context.overrides, "models": models}) as routed:
        routed.require_model()
        yield routed
