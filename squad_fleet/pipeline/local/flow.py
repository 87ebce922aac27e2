"""Takes one local task as far as it is meant to go, and commits it when it ends."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, suppress
from dataclasses import dataclass, field

from squad_fleet.agent.meter import CapReached
from squad_fleet.core.errors import BadInput, SquadError, Unfinished
from squad_fleet.core.host import Host
from squad_fleet.core.text import bullets, shorten
from squad_fleet.jobs.runner import Checkpointer
from squad_fleet.pipeline import questions
from squad_fleet.pipeline.local import external_edits
from squad_fleet.pipeline.local import task as images
from squad_fleet.pipeline.local.branches import LocalBranches, LocalCheckpointer
from squad_fleet.pipeline.local.external_edits import UncommittedChanges
from squad_fleet.pipeline.local.folder import SINGLE, repo_path
from squad_fleet.pipeline.local.report import LocalReport, TaskReport
from squad_fleet.pipeline.local.task import LocalTask
from squad_fleet.pipeline.local.task_list import TaskList
from squad_fleet.pipeline.pipeline import Pipeline
from squad_fleet.pipeline.report import RunReport, Summary
from squad_fleet.pipeline.roles import PRODUCT_OWNER, SEQUENCE, Role
from squad_fleet.pipeline.run import NEEDS_WORK, Outcome, PipelineRun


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
    open_pipeline: Callable[[PipelineRun, Checkpointer], AbstractContextManager[Pipeline]]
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
            keeper.save()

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
                keeper.save()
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
                self.branches.commit(keeper, evidence.tree, outcome)
            except SquadError as error:
                raise CommitFailed(
                    f"The commit failed: {error} The work is saved; `squad run` tries again."
                ) from error
        return outcome


def _listed(paths: list[str]) -> str:
    return shorten(", ".join(paths), 200)


# SEAM: Goes through the tasks in the squad's folder. One task's trouble is its own.
@dataclass
class LocalFlow:
    docket: TaskList
    worker: LocalTaskWorker
    needs: Mapping[str, Sequence[str]]
    """The handoffs in order, each with those that must be finished before it starts."""
    _attended: dict[str, RunReport] = field(default_factory=dict, init=False)
    _stopped_by: SquadError | None = field(default=None, init=False)

    def run(self, stretch: RunExtent, checkpoints: Sequence[Role], retry: bool) -> LocalReport:
        """With `retry`, tasks that need work get another round once nothing else is left."""
        self.worker.branches.require_earlier_work(list(self._ready()))
        if stretch.until and stretch.alone:
            self._take_one_turn(stretch.until)
        elif role := stretch.until:
            self._attend(lambda task: _has_yet_to_pass(task, role), stretch)
        elif not any(map(self._pause_after, checkpoints)):
            self._attend(lambda task: not task.outcome, stretch)
            if retry and all(r.outcome == Outcome.NEEDS_ANSWERS for r in self._attended.values()):
                self._attend(lambda task: task.outcome in {None, Outcome.NEEDS_WORK}, stretch)
        reports = [self._report(name) for name in self.needs]
        return LocalReport(reports, self.worker.branches.batch_tip(), self._stopped_by)

    def _pause_after(self, role: Role) -> bool:
        self._attend(lambda t: t.turn == role and not t.run.has_finished(role), RunExtent(role))
        return any(r.outcome == Outcome.PAUSED and not r.error for r in self._attended.values())

    def _take_one_turn(self, role: Role) -> None:
        """On the tasks that wait for this role; if none does, again on the last that had it."""
        stretch = RunExtent(role, alone=True)
        self._attend(lambda task: task.turn == role, stretch)
        if self._attended:
            return
        tasks = [self.docket.load(name) for name in self.needs]
        past = [task for task in tasks if not _has_yet_to_pass(task, role)]
        unfinished = [task for task in past if not task.is_finished]
        if chosen := (unfinished or past * (len(tasks) == 1))[:1]:
            self._attend(lambda task: task.name == chosen[0].name, stretch)
            return
        raise BadInput(f"No task is ready for the {role.name}. Use `--until {role.key}`.")

    def _attend(self, is_due: Callable[[LocalTask], bool], stretch: RunExtent) -> None:
        while not self._stopped_by and (task := next(filter(is_due, self._ready()), None)):
            if task.name != SINGLE:
                self.docket.host.progress(f"{task.name}: {task.run.title}")
            self._attended[task.name] = self._work(task, stretch)

    def _ready(self) -> Iterator[LocalTask]:
        """Each is read when its turn comes, with whatever a person has made of it by then."""
        for name in self.needs:
            if name not in self._attended:
                with suppress(BadInput):  # its report will say so
                    if not self._blockers(name):
                        yield self.docket.load(name)

    def _blockers(self, name: str) -> list[LocalTask]:
        needed = map(self.docket.load, self.needs[name])
        return [task for task in needed if not task.is_finished]

    def _work(self, task: LocalTask, stretch: RunExtent) -> RunReport:
        has_spent = task.run.progress.usage.calls > 0
        try:
            return RunReport.of(task.run, self.worker.work(task, stretch))
        except KeyboardInterrupt:
            self._stopped_by = Unfinished("The run was cancelled. Go on with `squad run`.")
            return RunReport.stopped_by(self._stopped_by, task.run)
        except SquadError as error:
            # A new task has a whole budget, so the cap that it met is the command's.
            out_of_money = isinstance(error, CapReached) and not has_spent
            hits_all = any(report.reason == str(error) for report in self._attended.values())
            if out_of_money or hits_all or isinstance(error, CommitFailed):
                self._stopped_by = error
            return RunReport.stopped_by(error, task.run)

    def _report(self, name: str) -> TaskReport:
        try:
            task = self.docket.load(name)
            report = self._attended.get(name) or RunReport.of(task.run, _standing(task))
            blockers = [] if task.outcome else self._blockers(name)
        except BadInput as error:
            return TaskReport(name, repo_path(name), RunReport(Outcome.FAILED, str(error), error))
        if blockers:
            titles = ", ".join(blocker.run.title for blocker in blockers)
            report.outcome, report.reason = Outcome.WAITING, f"It depends on {titles}."
        elif report.outcome == Outcome.PAUSED and task.turn and not report.error:
            report.reason = f"The {task.turn.name} is next."
        return TaskReport.of(task, report, self.worker.branches.workspace.store)


def _has_yet_to_pass(task: LocalTask, role: Role) -> bool:
    if task.run.is_over:
        return task.outcome is None
    return SEQUENCE.index(task.turn or PRODUCT_OWNER) <= SEQUENCE.index(role)


def _standing(task: LocalTask) -> Outcome:
    return task.outcome or (Outcome.NEEDS_ANSWERS if task.run.awaits_a_person else Outcome.PAUSED)
