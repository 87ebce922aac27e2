"""The records of firings. Appending one is what makes a job fire, so it can only happen once."""

from dataclasses import dataclass
from datetime import datetime
from typing import Literal, Self

from pydantic import AwareDatetime

from squad_fleet.automation.catalog import SquadAutomation
from squad_fleet.governance.audit import AUDIT, AuditEntry
from squad_fleet.governance.records import RecordKind, RecordSnapshot, StateRecord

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
