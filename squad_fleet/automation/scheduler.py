"""Fires jobs, and carries each firing to its end. One job's trouble never stops another."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial

from squad_fleet.automation.agent_job import AgentFailed
from squad_fleet.automation.catalog import Job
from squad_fleet.automation.firings import Firing, History
from squad_fleet.automation.timetable import NotNow, Timetable, is_due
from squad_fleet.automation.triggers.events import Event
from squad_fleet.core.errors import Refused, SquadError
from squad_fleet.governance.records import Book
from squad_fleet.jobs.outcome import Outcome
from squad_fleet.jobs.pending_change import Shelf

MAX_FAILURES = 3


@dataclass(frozen=True)
class Scheduler:
    jobs: list[Job]
    timetable: Timetable
    shelf: Shelf
    holds: Callable[[str], bool]
    """Evaluates a SQL condition."""
    work: Callable[[Job, Firing], Outcome]

    def tick(self, kind: str | None = None) -> list[Outcome]:
        """Runs what has come due, and what earlier runs left unfinished."""
        jobs = [job for job in self._enabled if kind in {None, job.kind}]
        book = self.timetable.register(jobs)
        return self._run(jobs, partial(self._fire_if_due, book))

    def on_command(self, job: Job, *, force: bool) -> list[Outcome]:
        if not job.enabled:
            raise Refused(f"{job.name}, its squad or its agent is turned off in {job.squad.path}.")
        return self._run([job], partial(self._fire_by_command, force))

    def on_event(self, event: Event) -> list[Outcome]:
        jobs = [job for job in self._enabled if event.meets(job.condition)]
        return self._run(jobs, partial(self._fire_on, event)) if jobs else []

    def resume(self, squad: str | None) -> list[Outcome]:
        return self._run([job for job in self._enabled if job.squad.name == squad], lambda _: True)

    @property
    def _enabled(self) -> list[Job]:
        return [job for job in self.jobs if job.enabled]

    def _fire_if_due(self, book: Book, job: Job) -> bool:
        due = is_due(book, job, self.timetable.host.clock.now())
        if due and (job.condition.kind == "cron" or self.holds(job.condition.text)):
            self.timetable.fire_if_due(job)
            return True
        return bool(History.of(book, job).open)

    def _fire_by_command(self, force: bool, job: Job) -> bool:
        self.timetable.fire_by_command(job, force=force)
        return True

    def _fire_on(self, event: Event, job: Job) -> bool:
        self.timetable.fire_on(job, event)
        return True

    def _run(self, jobs: list[Job], fire: Callable[[Job], bool]) -> list[Outcome]:
        """`fire` says whether the job may now have an open firing."""
        outcomes: list[Outcome] = []
        for job in jobs:
            try:
                outcomes += self._finish(job) if fire(job) else []
            except NotNow as error:
                outcomes.append(Outcome(job.name, "skipped", str(error), error=error))
            except SquadError as error:
                outcomes.append(Outcome(job.name, "failed", str(error), error=error))
        self.shelf.clear(self._ended)
        return outcomes

    def _finish(self, job: Job) -> Iterator[Outcome]:
        for firing in History.of(self.timetable.journal.read(), job).open:
            yield (outcome := self._attempt(job, firing))
            if outcome.state in {"waiting", "skipped"}:
                return

    def _attempt(self, job: Job, firing: Firing) -> Outcome:
        failures = firing.failures
        try:
            outcome = self.work(job, firing)
        except SquadError as error:
            outcome = Outcome.stopped_by(job.name, error)
            failures += isinstance(error, AgentFailed)
            if failures >= MAX_FAILURES:
                outcome = replace(outcome, state="failed")
        if outcome.state != "skipped":
            self.timetable.conclude(job, firing, outcome, failures)
        return outcome

    def _ended(self) -> set[str]:
        book = self.timetable.journal.read()
        firings = (firing for job in self.jobs for firing in History.of(book, job).firings)
        return {firing.key for firing in firings if not firing.is_open}
