"""Fires jobs, and carries each firing to its end. One job's trouble never stops another."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial

from squad_fleet.automation.agent_job import AgentFailed
from squad_fleet.automation.catalog import SquadAutomation
from squad_fleet.automation.firings import Firing, FiringDeferred, FiringHistory, FiringLog, is_due
from squad_fleet.automation.triggers.events import TriggerEvent
from squad_fleet.core.errors import Refused, SquadError
from squad_fleet.governance.records import RecordSnapshot
from squad_fleet.jobs.outcome import JobOutcome
from squad_fleet.jobs.pending_change import CheckpointStore

MAX_FAILURES = 3


@dataclass(frozen=True)
class Scheduler:
    jobs: list[SquadAutomation]
    timetable: FiringLog
    shelf: CheckpointStore
    holds: Callable[[str], bool]
    """Evaluates a SQL condition."""
    work: Callable[[SquadAutomation, Firing], JobOutcome]

    def tick(self, kind: str | None = None) -> list[JobOutcome]:
        """Runs what has come due, and what earlier runs left unfinished."""
        jobs = [job for job in self._enabled if kind in {None, job.kind}]
        book = self.timetable.register(jobs)
        return self._run(jobs, partial(self._fire_if_due, book))

    def on_command(self, job: SquadAutomation, *, force: bool) -> list[JobOutcome]:
        if not job.enabled:
            raise Refused(f"{job.name}, its squad or its agent is turned off in {job.squad.path}.")
        return self._run([job], partial(self._fire_by_command, force))

    def on_event(self, event: TriggerEvent) -> list[JobOutcome]:
        jobs = [job for job in self._enabled if event.meets(job.condition)]
        return self._run(jobs, partial(self._fire_on, event)) if jobs else []

    def resume(self, squad: str | None) -> list[JobOutcome]:
        return self._run([job for job in self._enabled if job.squad.name == squad], lambda _: True)

    @property
    def _enabled(self) -> list[SquadAutomation]:
        return [job for job in self.jobs if job.enabled]

    def _fire_if_due(self, book: RecordSnapshot, job: SquadAutomation) -> bool:
        due = is_due(book, job, self.timetable.host.clock.now())
        if due and (job.condition.kind == "cron" or self.holds(job.condition.text)):
            self.timetable.fire_if_due(job)
            return True
        return bool(FiringHistory.of(book, job).open)

    def _fire_by_command(self, force: bool, job: SquadAutomation) -> bool:
        self.timetable.fire_by_command(job, force=force)
        return True

    def _fire_on(self, event: TriggerEvent, job: SquadAutomation) -> bool:
        self.timetable.fire_on(job, event)
        return True

    def _run(
        self, jobs: list[SquadAutomation], fire: Callable[[SquadAutomation], bool]
    ) -> list[JobOutcome]:
        """`fire` says whether the job may now have an open firing."""
        outcomes: list[JobOutcome] = []
        for job in jobs:
            try:
                outcomes += self._finish(job) if fire(job) else []
            except FiringDeferred as error:
                outcomes.append(JobOutcome(job.name, "skipped", str(error), error=error))
            except SquadError as error:
                outcomes.append(JobOutcome(job.name, "failed", str(error), error=error))
        self.shelf.clear(self._ended)
        return outcomes

    def _finish(self, job: SquadAutomation) -> Iterator[JobOutcome]:
        for firing in FiringHistory.of(self.timetable.journal.read(), job).open:
            yield (outcome := self._attempt(job, firing))
            if outcome.state in {"waiting", "skipped"}:
                return

    def _attempt(self, job: SquadAutomation, firing: Firing) -> JobOutcome:
        failures = firing.failures
        try:
            outcome = self.work(job, firing)
        except SquadError as error:
            outcome = JobOutcome.stopped_by(job.name, error)
            failures += isinstance(error, AgentFailed)
            if failures >= MAX_FAILURES:
                outcome = replace(outcome, state="failed")
        if outcome.state != "skipped":
            self.timetable.conclude(job, firing, outcome, failures)
        return outcome

    def _ended(self) -> set[str]:
        book = self.timetable.journal.read()
        firings = (firing for job in self.jobs for firing in FiringHistory.of(book, job).firings)
        return {firing.key for firing in firings if not firing.is_open}
