"""Takes one local task as far as it is meant to go, and commits it when it ends."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import dataclass

from squad_fleet.core.errors import SquadError
from squad_fleet.core.host import Host
from squad_fleet.core.text import shorten
from squad_fleet.pipeline import questions
from squad_fleet.pipeline.handoff import bullets
from squad_fleet.pipeline.local import external_edits, images
from squad_fleet.pipeline.local.branches import LocalBranches
from squad_fleet.pipeline.local.keeper import LocalCheckpointer
from squad_fleet.pipeline.local.task import LocalTask
from squad_fleet.pipeline.local.uncommitted import UncommittedChanges
from squad_fleet.pipeline.pipeline import Pipeline
from squad_fleet.pipeline.ports import RunCheckpointer
from squad_fleet.pipeline.roles import Role
from squad_fleet.pipeline.run import NEEDS_WORK, Outcome, PipelineRun
from squad_fleet.pipeline.summary import Summary


class CommitFailed(SquadError):
    """Later tasks would build on work that is not on the branch, so the run stops."""


@dataclass(frozen=True)
class RunExtent:
    """How far a task goes."""

    until: Role | None = None
    alone: bool = False
    """Only that role has a turn, even if it has had one."""


@dataclass
class LocalTaskWorker:
    host: Host
    branches: LocalBranches
    uncommitted: UncommittedChanges
    open_pipeline: Callable[[PipelineRun, RunCheckpointer], AbstractContextManager[Pipeline]]
    _warned: bool = False

    def work(self, task: LocalTask, stretch: RunExtent) -> Outcome:
        """A task that has ended gets another round."""
        had_ended = task.outcome is not None
        keeper = LocalCheckpointer(task, self.branches.workspace.store, self.uncommitted)
        task.record.outcome = None
        self._take_up(task)
        if stretch.alone and stretch.until and task.turn != stretch.until:
            task.run.return_to(stretch.until)
        elif had_ended:
            task.run.send_back(bullets(Summary(task.run, keeper.store).problems))
        if had_ended:
            task.run.progress.retries = 0
        try:
            return task.record.outcome or self._end(keeper, self._advance(keeper, stretch))
        finally:
            keeper.save(task.run)

    def _take_up(self, task: LocalTask) -> None:
        self.branches.restore(task)
        taken = external_edits.take_code(task, self.uncommitted, self.branches.workspace.store)
        external_edits.take_edits(task)
        task.run.images = images.attached_images(task.folder, task.run.handoff)
        if taken:
            self.host.progress(f"Taken from the working tree: {_listed(taken)}")
        left = [path for path in self.uncommitted.stamps if path not in task.record.taken]
        if left and not self._warned:
            self._warned = True
            self.host.progress(f"Uncommitted changes are not part of the base: {_listed(left)}")

    def _advance(self, keeper: LocalCheckpointer, stretch: RunExtent) -> Outcome:
        run = keeper.task.run
        with self.open_pipeline(run, keeper) as pipeline:
            outcome = pipeline.advance(stretch.until, stretch.alone)
            while outcome == Outcome.NEEDS_ANSWERS and self._hear_answers(run):
                keeper.save(run)
                outcome = pipeline.advance(stretch.until, stretch.alone)
        return outcome

    def _hear_answers(self, run: PipelineRun) -> bool:
        if not self.host.interactive:
            return False
        self.host.progress("The Product Owner asks. To answer later, leave every line empty.")
        replies = {
            text: self.host.ask(f"{text}\n>") for text in questions.for_a_person(run.handoff)
        }
        questions.take_replies(run.handoff, {text: r for text, r in replies.items() if r})
        return any(replies.values())

    def _end(self, keeper: LocalCheckpointer, outcome: Outcome) -> Outcome:
        task, evidence = keeper.task, keeper.task.run.progress.evidence
        if outcome == Outcome.NO_CHANGE:
            task.record.outcome = outcome
        elif outcome in {Outcome.DONE, Outcome.NEEDS_WORK} and evidence:
            if outcome == Outcome.NEEDS_WORK:
                task.run.handoff.status = NEEDS_WORK
            try:
                self.branches.land(keeper, evidence.tree, outcome)
            except SquadError as error:
                raise CommitFailed(
                    f"The commit failed: {error} The work is saved; `squad run` tries again."
                ) from error
        return outcome


def _listed(paths: list[str]) -> str:
    return shorten(", ".join(paths), 200)
