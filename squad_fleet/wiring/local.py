"""Puts together a run on tasks in the user's own checkout."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path

from squad_fleet.agent.brief import Brief
from squad_fleet.agent.loop import converse
from squad_fleet.agent.meter import Allowance
from squad_fleet.agent.settings import role_key
from squad_fleet.core.files import read_text
from squad_fleet.pipeline.evidence.model import Evidence
from squad_fleet.pipeline.evidence.verifier import Verifier
from squad_fleet.pipeline.local import conversation
from squad_fleet.pipeline.local.branches import Branches
from squad_fleet.pipeline.local.docket import Docket
from squad_fleet.pipeline.local.flow import LocalFlow
from squad_fleet.pipeline.local.folder import CONFIG, SquadFolder
from squad_fleet.pipeline.local.images import read_images
from squad_fleet.pipeline.local.preferences import parse_preferences
from squad_fleet.pipeline.local.report import LocalReport
from squad_fleet.pipeline.local.requests import tasks_in
from squad_fleet.pipeline.local.reset import settle_mixed_state
from squad_fleet.pipeline.local.uncommitted import Uncommitted
from squad_fleet.pipeline.local.worker import Stretch, Worker
from squad_fleet.pipeline.pipeline import Pipeline
from squad_fleet.pipeline.ports import Keeper
from squad_fleet.pipeline.roles import DEVELOPER, PEER_REVIEWER, REVIEWER, TESTER, Role, role_named
from squad_fleet.pipeline.run import Run
from squad_fleet.pipeline.spec.batch import SpecBatch
from squad_fleet.pipeline.spec.scopes import find_spec
from squad_fleet.pipeline.spec.stories import parse_spec
from squad_fleet.wiring.pipeline import open_pipeline, worksite_for
from squad_fleet.wiring.session import Session


@dataclass(frozen=True)
class LocalOrder:
    """What was typed. An empty one goes on with the tasks that are there."""

    tasks: list[str] = field(default_factory=list)
    spec: str | None = None
    conversation: str | None = None
    images: list[Path] = field(default_factory=list)
    until: str | None = None
    role: str | None = None
    yes: bool = False


def work_locally(session: Session, order: LocalOrder) -> LocalReport:
    host, head = session.host, session.checkout.require_head()
    named = order.role if order.role is not None else order.until
    stretch = Stretch(None if named is None else role_named(named), alone=order.role is not None)
    requests, assets = tasks_in(order.tasks), read_images([host.cwd / f for f in order.images])
    docket, bench = Docket(host, SquadFolder(session.checkout.root)), _Bench(session)
    with docket.folder.locked(lambda: host.progress("Waiting for another run in this checkout")):
        settle_mixed_state(docket, offer_reset=bool(requests or order.spec or order.conversation))
        preferences = parse_preferences(docket.folder.read(CONFIG) or "")
        has_requests = bool(requests) or order.conversation is not None
        batch = None if has_requests else _spec_batch(session, docket, order.spec)
        if not (has_requests or batch):
            docket.require_tasks(directive=order.tasks[0] if order.tasks else "")
        routed = (DEVELOPER, TESTER) if preferences.model_routing else ()
        _use_cheap_model(session, (REVIEWER, PEER_REVIEWER) if batch else routed)
        session.require_model()
        if order.conversation is not None:
            requests = [*requests, *bench.agreed_in(order.conversation, order.yes)]
        if requests:
            docket.add(requests, assets, head)
        needs = batch.ensure() if batch else {name: [] for name in docket.names()}
        docket.attach({} if requests else assets)
        bench.scoped = batch is not None
        branches = Branches(session.workspace, docket.folder)
        uncommitted = Uncommitted(session.checkout, session.workspace.store)
        flow = LocalFlow(docket, Worker(host, branches, uncommitted, bench.pipeline), needs)
        report = flow.run(stretch, () if batch else preferences.checkpoints, retry=not requests)
        if batch and report.batch_tip and report.has_come_to_rest:
            report.full_suite = bench.full_suite(branches.batch_base(), report.batch_tip[1])
        return report


def _spec_batch(session: Session, docket: Docket, scope: str | None) -> SpecBatch | None:
    root, manifest = docket.folder.root, docket.manifest
    if scope is not None:
        path = find_spec(root, session.host.cwd, scope)
    elif manifest and (scope := manifest.field("source-spec") or manifest.field("scope")):
        path = find_spec(root, root, scope)
    else:
        return None
    spec = parse_spec(read_text(session.files, path) or "", path)
    return SpecBatch(docket, session.checkout, spec, path)


def _use_cheap_model(session: Session, roles: tuple[Role, ...]) -> None:
    """A model that the config names for a role stays."""
    config = session.config
    cheap = {role_key(role.name): config.cheap_model for role in roles}
    session.config = config.model_copy(update={"models": cheap | config.models})


@dataclass
class _Bench:
    """What the tasks of one command share: its budget, and the set-up of their tests."""

    session: Session
    scoped: bool = False
    _spent: float = 0.0
    _verifier: Verifier | None = None

    @contextmanager
    def pipeline(self, run: Run, keeper: Keeper) -> Iterator[Pipeline]:
        site = worksite_for(self.session, run)
        site = replace(site, verifier=self._shared(site.verifier), scoped=self.scoped)
        before = run.progress.usage.dollars
        try:
            with open_pipeline(self.session, site, keeper, limit=self._left()) as pipeline:
                yield pipeline
        finally:
            self._spent += run.progress.usage.dollars - before

    def full_suite(self, base: str, tip: str) -> Evidence:
        self.session.host.progress("Running the full test suite")
        verifier = self._shared(Verifier(self.session.workspace, self.session.config, tip))
        verifier.prepare()
        return verifier.verify(tip, [], since=base)

    def agreed_in(self, source: str, yes: bool) -> list[str]:
        def ask(brief: Brief[conversation.Agreement]) -> conversation.Agreement:
            with self.session.spending("task") as meter:
                agreement = converse(self.session.model, meter, brief)
                self._spent += meter.usage.dollars
            return agreement

        host = self.session.host
        tasks = conversation.agreed_tasks(host, conversation.read_conversation(host, source), ask)
        conversation.confirm(host, tasks, yes)
        return tasks

    def _shared(self, fresh: Verifier) -> Verifier:
        """An earlier task may have given the project its first tests, or another runner."""
        if self._verifier is None or self._verifier.commands != fresh.commands:
            self._verifier = fresh
        return self._verifier

    def _left(self) -> Allowance:
        left = max(self.session.config.budget - self._spent, 0)
        return Allowance(left, "this command's budget", "Go on with `squad run`.")
