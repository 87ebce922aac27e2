"""Works through the tasks in the squad's folder, and commits each one when it ends.

`LocalFlow` chooses the next task, and `LocalTaskWorker` takes it through the pipeline.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, field

from squad_fleet.agent.meter import CapReached
from squad_fleet.core.errors import BadInput, SquadError, Unfinished
from squad_fleet.core.host import Host
from squad_fleet.core.log import suppressed
from squad_fleet.core.text import bullets, shorten
from squad_fleet.jobs.runner import Checkpointer
from squad_fleet.pipeline.broken_base import BlindRunStopped
from squad_fleet.pipeline.local import external_edits
from squad_fleet.pipeline.local.branches import LocalBranches, LocalCheckpointer
from squad_fleet.pipeline.local.external_edits import UncommittedChanges
from squad_fleet.pipeline.local.folder import SINGLE, repo_path
from squad_fleet.pipeline.local.report import LocalReport, TaskReport
from squad_fleet.pipeline.local.task import LocalTask, attached_images
from squad_fleet.pipeline.local.task_list import TaskList
from squad_fleet.pipeline.pipeline import Pipeline
from squad_fleet.pipeline.report import RunReport
from squad_fleet.pipeline.roles import PRODUCT_OWNER, SEQUENCE, Role
from squad_fleet.pipeline.run import NEEDS_WORK, Outcome, PipelineRun


class CommitFailed(SquadError):
    """A task's commit failed. The run stops, since later tasks would build on it."""


@dataclass(frozen=True)
class RunExtent:
    """How far a task goes: to its end, or only until a role has had its turn."""

    until: Role | None = None
    alone: bool = False
    """Whether only that role has a turn, even if it has had one."""


@dataclass
class LocalTaskWorker:
    """Takes one task as far as it is meant to go, and commits it when it ends."""

    host: Host
    branches: LocalBranches
    uncommitted: UncommittedChanges
    open_pipeline: Callable[[PipelineRun, Checkpointer], AbstractContextManager[Pipeline]]
    _warned: bool = False

    def work(self, task: LocalTask, extent: RunExtent) -> Outcome:
        """Restore the task, advance it and save it. A task that had ended gets another round."""
        had_ended = task.outcome is not None
        checkpointer = LocalCheckpointer(task, self.branches.workspace.store, self.uncommitted)
        task.record.outcome = None
        self._restore(task)
        if extent.alone and extent.until and task.turn != extent.until:
            task.run.return_to(extent.until)
        elif had_ended:
            task.run.send_back(bullets(task.run.problems))
        if had_ended:
            task.run.reset_retries()
        try:
            return task.record.outcome or self._advance(checkpointer, extent)
        finally:
            checkpointer.save()

    def _restore(self, task: LocalTask) -> None:
        self.branches.restore(task)
        taken = external_edits.take_code(task, self.uncommitted, self.branches.workspace.store)
        external_edits.take_edits(task)
        task.run.images = attached_images(task.folder, task.run.handoff)
        if taken:
            self.host.progress(f"Taken from the working tree: {_listed(taken)}")
        left = [path for path in self.uncommitted.fingerprints if path not in task.record.taken]
        if left and not self._warned:
            self._warned = True
            self.host.progress(f"Uncommitted changes are not part of the base: {_listed(left)}")

    def _advance(self, checkpointer: LocalCheckpointer, extent: RunExtent) -> Outcome:
        run = checkpointer.task.run
        with self.open_pipeline(run, checkpointer) as pipeline:
            outcome = pipeline.advance(extent.until, extent.alone)
            while outcome == Outcome.NEEDS_ANSWERS and self._ask_the_user(run):
                checkpointer.save()
                outcome = pipeline.advance(extent.until, extent.alone)
        self._finish(checkpointer, outcome)
        return outcome

    def _ask_the_user(self, run: PipelineRun) -> bool:
        if not self.host.interactive:
            return False
        self.host.progress("The Product Owner asks. To answer later, leave every line empty.")
        replies = {
            question: self.host.ask(f"{question}\n>")
            for question in run.handoff.questions_for_a_person
        }
        answered = [f'Q: "{asked}" → A: "{reply}"' for asked, reply in replies.items() if reply]
        if answered:
            run.handoff.clarify(bullets(answered))
        return bool(answered)

    def _finish(self, checkpointer: LocalCheckpointer, outcome: Outcome) -> None:
        task, evidence = checkpointer.task, checkpointer.task.run.progress.evidence
        if outcome == Outcome.NO_CHANGE:
            task.record.outcome = outcome
        elif outcome in {Outcome.DONE, Outcome.NEEDS_WORK} and evidence:
            if outcome == Outcome.NEEDS_WORK:
                task.run.handoff.status = NEEDS_WORK
            try:
                self.branches.commit(checkpointer, evidence.tree, outcome)
            except SquadError as error:
                raise CommitFailed(
                    f"The commit failed: {error} The work is saved; `squad run` tries again."
                ) from error


@dataclass
class LocalFlow:
    """Goes through the tasks in order. One task's failure does not stop the others."""

    task_list: TaskList
    worker: LocalTaskWorker
    needs: Mapping[str, Sequence[str]]
    """The handoffs in order, each with those that must be finished before it starts."""
    _worked_on: dict[str, RunReport] = field(default_factory=dict, init=False)
    _stopped_by: SquadError | None = field(default=None, init=False)

    def run(self, extent: RunExtent, checkpoints: Sequence[Role], retry: bool) -> LocalReport:
        """Work on every task that is due, pausing after the roles in `checkpoints`.

        With `retry`, tasks that need work get another round once nothing else is left.
        """
        self.worker.branches.require_earlier_work(list(self._ready()))
        if extent.until and extent.alone:
            self._take_one_turn(extent.until)
        elif role := extent.until:
            self._work_on_each(lambda task: _has_yet_to_pass(task, role), extent)
        elif not any(map(self._pause_after, checkpoints)):
            self._work_on_each(lambda task: not task.outcome, extent)
            if retry and all(r.outcome == Outcome.NEEDS_ANSWERS for r in self._worked_on.values()):
                self._work_on_each(lambda task: task.outcome in {None, Outcome.NEEDS_WORK}, extent)
        reports = [self._report(name) for name in self.needs]
        return LocalReport(reports, self.worker.branches.batch_tip(), self._stopped_by)

    def _pause_after(self, role: Role) -> bool:
        extent = RunExtent(role)
        self._work_on_each(lambda t: t.turn == role and not t.run.has_finished(role), extent)
        return any(r.outcome == Outcome.PAUSED and not r.error for r in self._worked_on.values())

    def _take_one_turn(self, role: Role) -> None:
        """Run the role on the tasks that wait for it, or else again on one that is past it."""
        extent = RunExtent(role, alone=True)
        self._work_on_each(lambda task: task.turn == role, extent)
        if self._worked_on:
            return
        tasks = [self.task_list.load(name) for name in self.needs]
        past = [task for task in tasks if not _has_yet_to_pass(task, role)]
        candidates = [task for task in past if len(tasks) == 1 or not task.is_finished]
        if not candidates:
            raise BadInput(f"No task is ready for the {role.name}. Use `--until {role.key}`.")
        self._work_on_each(lambda task: task.name == candidates[0].name, extent)

    def _work_on_each(self, is_due: Callable[[LocalTask], bool], extent: RunExtent) -> None:
        while not self._stopped_by and (task := next(filter(is_due, self._ready()), None)):
            if task.name != SINGLE:
                self.task_list.host.progress(f"{task.name}: {task.run.title}")
            self._worked_on[task.name] = self._work(task, extent)

    def _ready(self) -> Iterator[LocalTask]:
        """Yield the tasks that can start, each read when its turn comes, with a person's edits."""
        for name in self.needs:
            if name not in self._worked_on:
                with suppressed(BadInput, because="the task's report will say so"):
                    if not self._blockers(name):
                        yield self.task_list.load(name)

    def _blockers(self, name: str) -> list[LocalTask]:
        needed = map(self.task_list.load, self.needs[name])
        return [task for task in needed if not task.is_finished]

    def _work(self, task: LocalTask, extent: RunExtent) -> RunReport:
        has_spent = task.run.progress.usage.calls > 0
        try:
            return RunReport.of(task.run, self.worker.work(task, extent))
        except KeyboardInterrupt:
            self._stopped_by = Unfinished("The run was cancelled. Go on with `squad run`.")
            return RunReport.stopped_by(self._stopped_by, task.run)
        except SquadError as error:
            # A new task has a whole budget, so the cap that it met is the command's.
            out_of_money = isinstance(error, CapReached) and not has_spent
            is_repeated = any(report.reason == str(error) for report in self._worked_on.values())
            if out_of_money or is_repeated or isinstance(error, CommitFailed | BlindRunStopped):
                self._stopped_by = error
            return RunReport.stopped_by(error, task.run)

    def _report(self, name: str) -> TaskReport:
        try:
            task = self.task_list.load(name)
            report = self._worked_on.get(name) or RunReport.of(task.run, _current_outcome(task))
            blockers = [] if task.outcome else self._blockers(name)
        except BadInput as error:
            return TaskReport(name, repo_path(name), RunReport(Outcome.FAILED, str(error), error))
        if blockers:
            titles = ", ".join(blocker.run.title for blocker in blockers)
            report.outcome, report.reason = Outcome.WAITING, f"It depends on {titles}."
        elif report.outcome == Outcome.PAUSED and task.turn and not report.error:
            report.reason = f"The {(task.run.next_role or task.turn).name} is next."
        return TaskReport.of(task, report)


def _listed(paths: list[str]) -> str:
    return shorten(", ".join(paths), 200)


def _has_yet_to_pass(task: LocalTask, role: Role) -> bool:
    if task.run.is_over:
        return task.outcome is None
    return SEQUENCE.index(task.turn or PRODUCT_OWNER) <= SEQUENCE.index(role)


def _current_outcome(task: LocalTask) -> Outcome:
    return task.outcome or (Outcome.NEEDS_ANSWERS if task.run.awaits_a_person else Outcome.PAUSED)
