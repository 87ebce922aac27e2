"""What the local tasks of one command share: its budget, and the set-up of their tests."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from squad_fleet.agent.loop import run_agent
from squad_fleet.agent.meter import Allowance
from squad_fleet.agent.spec import AgentSpec
from squad_fleet.pipeline.local import conversation
from squad_fleet.pipeline.local.task_list import TaskList
from squad_fleet.pipeline.pipeline import Pipeline
from squad_fleet.pipeline.ports import RunCheckpointer
from squad_fleet.pipeline.run import PipelineRun
from squad_fleet.services.context import Context
from squad_fleet.services.pipeline import open_pipeline, working_change_for
from squad_fleet.verification.model import Evidence
from squad_fleet.verification.verifier import Verifier


@dataclass
class TaskRunner:
    session: Context
    docket: TaskList
    scoped: bool = False
    _spent: float = 0.0
    _verifier: Verifier | None = None

    @contextmanager
    def pipeline(self, run: PipelineRun, keeper: RunCheckpointer) -> Iterator[Pipeline]:
        site = working_change_for(self.session, run, self._shared(run.progress.base), self.scoped)
        before = run.progress.usage.dollars
        try:
            with open_pipeline(self.session, site, keeper, limit=self._left()) as pipeline:
                yield pipeline
        finally:
            self._spent += run.progress.usage.dollars - before

    def full_suite(self, base: str, tip: str) -> Evidence:
        self.session.host.progress("Running the full test suite")
        verifier = self._shared(tip)
        verifier.prepare()
        return verifier.verify(tip, [], since=base)

    def agreed_in(self, source: str, yes: bool) -> list[str]:
        def ask(brief: AgentSpec[conversation.Agreement]) -> conversation.Agreement:
            with self.session.spending("task") as meter:
                agreement = run_agent(self.session.model, meter, brief)
                self._spent += meter.usage.dollars
            return agreement

        host = self.session.host
        tasks = conversation.agreed_tasks(host, conversation.read_conversation(host, source), ask)
        conversation.confirm_tasks(host, tasks, yes)
        return tasks

    def _shared(self, base: str) -> Verifier:
        """An earlier task may have added packages, or given the project its first tests."""
        session, tasks = self.session, map(self.docket.load, self.docket.names())
        packages = [package for task in tasks for package in task.run.progress.packages]
        fresh = Verifier(session.workspace, session.config, base, session.checkout.head, packages)
        if not self._verifier or self._verifier.commands != fresh.commands:
            self._verifier = fresh
        return self._verifier

    def _left(self) -> Allowance:
        left = max(self.session.config.budget - self._spent, 0)
        return Allowance(left, "this command's budget", "Go on with `squad run`.")
