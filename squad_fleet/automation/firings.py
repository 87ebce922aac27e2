"""The records of firings. Appending one is what makes a job fire, so it can only happen once."""

import uuid
from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime, timedelta
from hashlib import sha256
from typing import Literal, Self

from pydantic import AwareDatetime

from squad_fleet.automation.catalog import SquadAutomation, automations_of
from squad_fleet.automation.triggers.events import TriggerEvent
from squad_fleet.core.errors import Refused
from squad_fleet.core.host import Host
from squad_fleet.core.text import shorten
from squad_fleet.governance.records import (
    AUDIT,
    AuditEntry,
    RecordKind,
    RecordSnapshot,
    RecordStore,
    StateRecord,
)
from squad_fleet.jobs.outcome import JobOutcome

PAGE_SIZE = 100
FiringCause = Literal["cron", "sql", "event", "command"]


class Firing(StateRecord):
    """One state of a firing. Number 0 only marks when a schedule began to count."""

    job: str
    number: int
    state: Literal["registered", "fired", "waiting", "done", "failed", "denied"]
    cause: FiringCause
    fired_at: AwareDatetime
    cools_from: AwareDatetime
    """When it fired, or, if it had to wait, when it ended."""
    event: str = ""
    """What the agent is told of the event."""
    event_id: str = ""
    failures: int = 0
    detail: str = ""
    url: str = ""

    @property
    def key(self) -> str:
        return f"{self.job}/{self.number}"

    @property
    def is_open(self) -> bool:
        return self.state in {"fired", "waiting"}


FIRINGS = RecordKind(
    "firings", Firing, lambda firing: f"{firing.job}/{firing.number // PAGE_SIZE:06}"
)


@dataclass(frozen=True)
class FiringHistory:
    """The present state of a job's recent firings, oldest first."""

    records: list[Firing]

    @classmethod
    def of(cls, book: RecordSnapshot, job: SquadAutomation) -> Self:
        pages = [page for page in book.pages(FIRINGS) if page.startswith(f"{job.key}/")]
        recent = book.read(FIRINGS, *pages[-2:])
        return cls(list({firing.number: firing for firing in recent}.values()))

    @property
    def firings(self) -> list[Firing]:
        return [firing for firing in self.records if firing.number]

    @property
    def open(self) -> list[Firing]:
        return [firing for firing in self.records if firing.is_open]

    @property
    def last(self) -> Firing | None:
        return next(reversed(self.firings), None)

    @property
    def next_number(self) -> int:
        return self.last.number + 1 if self.last else 1

    @property
    def served_until(self) -> datetime | None:
        """Every scheduled time up to here has had its run. A run by command serves none."""
        scheduled = [firing for firing in self.records if firing.cause == "cron"]
        return max((firing.fired_at for firing in scheduled), default=None)

    def present(self, firing: Firing) -> Firing | None:
        return next((each for each in self.records if each.number == firing.number), None)


def append_firing(book: RecordSnapshot, job: SquadAutomation, firing: Firing, by: str = "") -> None:
    if book.append(FIRINGS, firing):
        entry = AuditEntry(
            id=f"{job.key}.{firing.id}",
            at=firing.at,
            event=firing.state,
            subject=f"{job.kind} {job.name}",
            squad=job.squad.name,
            by=by,
            detail=f"{firing.detail} {firing.url}".strip(),
        )
        book.append(AUDIT, entry)


# SEAM: Says whether a job may fire, and records that it has. Every decision is made under the
# SEAM: swap.
FIRST_LOOK_BACK = timedelta(hours=1)
# A condition stays true for a while, and a second scheduler must not take that for news.
LEAST_SQL_COOLDOWN = timedelta(minutes=5)
MAX_QUEUED = 20
_LONGEST_DETAIL = 2000


class FiringDeferred(Refused):
    """A cooldown or a full queue keeps a job from firing."""


def is_due(book: RecordSnapshot, job: SquadAutomation, now: datetime) -> bool:
    """As far as time goes: a SQL condition must also hold."""
    history = FiringHistory.of(book, job)
    if job.condition.kind == "event" or history.open or cooldown_end(book, job, now):
        return False
    scheduled = next_time(history, job, now)
    return job.condition.kind == "sql" or (scheduled is not None and scheduled <= now)


def next_time(history: FiringHistory, job: SquadAutomation, now: datetime) -> datetime | None:
    """The first scheduled time that has had no run."""
    return job.scheduled_after(history.served_until or now - FIRST_LOOK_BACK)


def cooldown_end(book: RecordSnapshot, job: SquadAutomation, now: datetime) -> datetime | None:
    """The end of the job's own cooldown, or of one of its agents."""
    least = LEAST_SQL_COOLDOWN if job.condition.kind == "sql" else timedelta(0)
    rests = [(job, max(job.definition.cooldown, least))]
    for agent in job.agents:
        sharing = (
            other for other in automations_of([job.squad]) if agent.name in other.definition.agents
        )
        rests += [(other, max(job.squad.cooldown, agent.cooldown)) for other in sharing]
    lasts = ((FiringHistory.of(book, other).last, rest) for other, rest in rests if rest)
    end = max((last.cools_from + rest for last, rest in lasts if last), default=now)
    return end if end > now else None


@dataclass(frozen=True)
class FiringLog:
    journal: RecordStore
    host: Host

    def register(self, jobs: list[SquadAutomation]) -> RecordSnapshot:
        """Starts the schedules that are new, so that however late the next tick is, it counts."""

        def decide(book: RecordSnapshot) -> RecordSnapshot:
            since = self.host.clock.now() - FIRST_LOOK_BACK
            start = {"id": "0", "state": "registered", "number": 0, "fired_at": since}
            for job in (job for job in jobs if job.condition.kind == "cron"):
                if not (history := FiringHistory.of(book, job)).served_until:
                    append_firing(
                        book, job, self._new(job, history, "cron").model_copy(update=start)
                    )
            return book

        return self.journal.update("Register schedules", decide)

    def fire_if_due(self, job: SquadAutomation) -> None:
        self._fire(job, job.condition.kind, lambda book: is_due(book, job, self.host.clock.now()))

    def fire_by_command(self, job: SquadAutomation, *, force: bool) -> None:
        """A firing that has not ended is continued instead. Raises NotNow."""

        def is_new(book: RecordSnapshot) -> bool:
            if FiringHistory.of(book, job).open:
                return False
            if not force:
                self._require_rested(book, job, " Pass --force to run it anyway.")
            return True

        self._fire(job, "command", is_new)

    def fire_on(self, job: SquadAutomation, event: TriggerEvent) -> None:
        """Queues behind firings that have not ended. Raises NotNow."""

        def is_new(book: RecordSnapshot) -> bool:
            history = FiringHistory.of(book, job)
            if any(firing.event_id == event.id for firing in history.firings):
                return False
            if len(history.open) >= MAX_QUEUED:
                raise FiringDeferred(
                    f"{MAX_QUEUED} earlier firings still wait. See `squad trigger status`."
                )
            self._require_rested(book, job)
            return True

        self._fire(job, "event", is_new, event=event.text, event_id=event.id)

    def conclude(
        self, job: SquadAutomation, firing: Firing, outcome: JobOutcome, failures: int
    ) -> None:
        """Writes nothing if the firing has ended, or still waits for the same thing."""
        now = self.host.clock.now()
        detail = shorten(self.host.secrets.redact(outcome.detail), _LONGEST_DETAIL)
        cause = sha256(detail.encode(errors="replace")).hexdigest()[:8]
        changes = {
            "id": f"{firing.number}.{outcome.state}.{failures}.{cause}",
            "at": now,
            "state": outcome.state,
            "cools_from": now if firing.state == "waiting" else firing.cools_from,
            "event": firing.event if outcome.state == "waiting" else "",
            "failures": failures,
            "detail": detail,
            "url": outcome.url,
        }

        def decide(book: RecordSnapshot) -> None:
            if (present := FiringHistory.of(book, job).present(firing)) and present.is_open:
                append_firing(book, job, present.model_copy(update=changes))

        self.journal.update(f"Record {firing.key} as {outcome.state}", decide)

    def is_open(self, job: SquadAutomation, firing: Firing) -> bool:
        present = FiringHistory.of(self.journal.read(), job).present(firing)
        return present is not None and present.is_open

    def _fire(
        self,
        job: SquadAutomation,
        cause: FiringCause,
        may: Callable[[RecordSnapshot], bool],
        **event: str,
    ) -> None:
        def decide(book: RecordSnapshot) -> None:
            if may(book):
                firing = self._new(job, FiringHistory.of(book, job), cause).model_copy(update=event)
                append_firing(book, job, firing, by=cause)

        self.journal.update(f"Fire {job.key}", decide)

    def _new(self, job: SquadAutomation, history: FiringHistory, cause: FiringCause) -> Firing:
        now = self.host.clock.now()
        return Firing(
            id=uuid.uuid4().hex,
            at=now,
            job=job.key,
            number=history.next_number,
            state="fired",
            cause=cause,
            fired_at=now,
            cools_from=now,
        )

    def _require_rested(self, book: RecordSnapshot, job: SquadAutomation, advice: str = "") -> None:
        if until := cooldown_end(book, job, self.host.clock.now()):
            raise FiringDeferred(f"Its cooldown lasts until {until:%Y-%m-%d %H:%M} UTC.{advice}")
