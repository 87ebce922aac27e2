"""Decides whether an automation may fire, records that it has, and describes its status.

Appending a record is what makes it fire. Each decision is made inside an update of the state ref,
so it happens once however many schedulers run.
"""

import uuid
from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime, timedelta
from hashlib import sha256
from itertools import product
from typing import Literal, Self

from pydantic import AwareDatetime

from squad_fleet.automation.catalog import SquadAutomation, automations_of
from squad_fleet.automation.triggers.events import TriggerEvent
from squad_fleet.core.errors import Refused, SquadError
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

_PAGE_SIZE = 100
_FIRST_LOOK_BACK = timedelta(hours=1)
# A condition stays true for a while, and a second scheduler must not take that for news.
_MIN_SQL_COOLDOWN = timedelta(minutes=5)
_MAX_QUEUED = 20
_MAX_DETAIL = 2000
_MAX_SHOWN = 10

Row = dict[str, object]
"""One automation, as `list`, `status` and `sync` show it."""
FiringCause = Literal["cron", "sql", "event", "command"]


class Firing(StateRecord):
    """One state of a firing. Number 0 only marks when a schedule began to count."""

    job: str
    """The key of its automation."""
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
        """An identifier that is fit for the ref of its checkpoint."""
        return f"{self.job}/{self.number}"

    @property
    def is_open(self) -> bool:
        """Whether it has work left."""
        return self.state in {"fired", "waiting"}


FIRINGS = RecordKind(
    "firings", Firing, lambda firing: f"{firing.job}/{firing.number // _PAGE_SIZE:06}"
)


@dataclass(frozen=True)
class FiringHistory:
    """The present state of an automation's recent firings, oldest first."""

    entries: list[Firing]

    @classmethod
    def of(cls, records: RecordSnapshot, automation: SquadAutomation) -> Self:
        """Read the history from the automation's last two pages of records."""
        pages = [page for page in records.pages(FIRINGS) if page.startswith(f"{automation.key}/")]
        recent = records.read(FIRINGS, *pages[-2:])
        return cls(list({firing.number: firing for firing in recent}.values()))

    @property
    def firings(self) -> list[Firing]:
        """The real firings, without the entry that marks the start of a schedule."""
        return [firing for firing in self.entries if firing.number]

    @property
    def open(self) -> list[Firing]:
        """The firings that have work left."""
        return [firing for firing in self.entries if firing.is_open]

    @property
    def last(self) -> Firing | None:
        """The newest firing, if there has been one."""
        return next(reversed(self.firings), None)

    @property
    def served_until(self) -> datetime | None:
        """The time up to which the schedule has had its runs. A run by command serves none."""
        scheduled = [firing for firing in self.entries if firing.cause == "cron"]
        return max((firing.fired_at for firing in scheduled), default=None)

    def current(self, firing: Firing) -> Firing | None:
        """Return the newest state of a firing, if it is recent."""
        return next((entry for entry in self.entries if entry.number == firing.number), None)


def append_firing(
    records: RecordSnapshot, automation: SquadAutomation, firing: Firing, by: str = ""
) -> None:
    """Append a firing's new state and, unless it was there already, an audit entry."""
    if records.append(FIRINGS, firing):
        entry = AuditEntry(
            id=f"{automation.key}.{firing.id}",
            at=firing.at,
            event=firing.state,
            subject=f"{automation.kind} {automation.name}",
            squad=automation.squad.name,
            by=by,
            detail=f"{firing.detail} {firing.url}".strip(),
        )
        records.append(AUDIT, entry)


class FiringDeferred(Refused):
    """A cooldown or a full queue keeps an automation from firing."""


def is_due(records: RecordSnapshot, automation: SquadAutomation, now: datetime) -> bool:
    """Tell whether it is time for the automation to fire. A SQL condition must also hold."""
    history = FiringHistory.of(records, automation)
    kind = automation.condition.kind
    if kind == "event" or history.open or cooldown_end(records, automation, now):
        return False
    scheduled = next_time(history, automation, now)
    return kind == "sql" or (scheduled is not None and scheduled <= now)


def next_time(
    history: FiringHistory, automation: SquadAutomation, now: datetime
) -> datetime | None:
    """Return the first scheduled time that has had no run."""
    return automation.scheduled_after(history.served_until or now - _FIRST_LOOK_BACK)


def cooldown_end(
    records: RecordSnapshot, automation: SquadAutomation, now: datetime
) -> datetime | None:
    """Return the end of the automation's cooldown, or of one of its agents', if one is running."""
    squad = automation.squad
    least = _MIN_SQL_COOLDOWN if automation.condition.kind == "sql" else timedelta(0)
    cooldowns = [(automation, max(automation.definition.cooldown, least))]
    for agent, other in product(automation.agents, automations_of([squad])):
        if agent.name in other.definition.agents:
            cooldowns.append((other, max(squad.cooldown, agent.cooldown)))
    ends = (
        last.cools_from + cooldown
        for other, cooldown in cooldowns
        if cooldown and (last := FiringHistory.of(records, other).last)
    )
    return max((end for end in ends if end > now), default=None)


@dataclass(frozen=True)
class FiringLog:
    """Fires automations and ends their firings, by appending to the state ref.

    Each `fire_` method returns whether the automation then has an open firing.
    """

    store: RecordStore
    host: Host

    def register(self, automations: list[SquadAutomation]) -> RecordSnapshot:
        """Start the schedules that are new, so that the next poll counts however late it is."""

        def decide(records: RecordSnapshot) -> RecordSnapshot:
            since = self.host.clock.now() - _FIRST_LOOK_BACK
            start = {"id": "0", "state": "registered", "number": 0, "fired_at": since}
            for automation in automations:
                is_scheduled = automation.condition.kind == "cron"
                if is_scheduled and not FiringHistory.of(records, automation).served_until:
                    firing = self._new(records, automation, "cron").model_copy(update=start)
                    append_firing(records, automation, firing)
            return records

        return self.store.update("Register schedules", decide)

    def fire_if_due(self, automation: SquadAutomation) -> bool:
        """Fire the automation, unless another scheduler has just done so."""

        def is_new(records: RecordSnapshot) -> bool:
            return is_due(records, automation, self.host.clock.now())

        return self._fire(automation, automation.condition.kind, is_new)

    def fire_by_command(self, automation: SquadAutomation, *, force: bool) -> bool:
        """Fire the automation now, unless it has an open firing to continue.

        Raises FiringDeferred during a cooldown, unless `force` is set.
        """

        def is_new(records: RecordSnapshot) -> bool:
            if FiringHistory.of(records, automation).open:
                return False
            if not force:
                self._require_cooled_down(records, automation, " Pass --force to run it anyway.")
            return True

        return self._fire(automation, "command", is_new)

    def fire_on(self, automation: SquadAutomation, event: TriggerEvent) -> bool:
        """Fire once for an event, behind the firings that are open. May raise FiringDeferred."""

        def is_new(records: RecordSnapshot) -> bool:
            history = FiringHistory.of(records, automation)
            if any(firing.event_id == event.id for firing in history.firings):
                return False
            if len(history.open) >= _MAX_QUEUED:
                raise FiringDeferred(
                    f"{_MAX_QUEUED} earlier firings still wait. See `squad trigger status`."
                )
            self._require_cooled_down(records, automation)
            return True

        return self._fire(automation, "event", is_new, event=event.text, event_id=event.id)

    def conclude(
        self, automation: SquadAutomation, firing: Firing, outcome: JobOutcome, failures: int
    ) -> None:
        """Record how an attempt at a firing went.

        Writes nothing if the firing has ended, or still waits for the same thing.
        """
        now = self.host.clock.now()
        detail = shorten(self.host.secrets.redact(outcome.detail), _MAX_DETAIL)
        digest = sha256(detail.encode(errors="replace")).hexdigest()[:8]
        changes = {
            "id": f"{firing.number}.{outcome.state}.{failures}.{digest}",
            "at": now,
            "state": outcome.state,
            "cools_from": now if firing.state == "waiting" else firing.cools_from,
            "event": firing.event if outcome.state == "waiting" else "",
            "failures": failures,
            "detail": detail,
            "url": outcome.url,
        }

        def decide(records: RecordSnapshot) -> None:
            current = FiringHistory.of(records, automation).current(firing)
            if current and current.is_open:
                append_firing(records, automation, current.model_copy(update=changes))

        self.store.update(f"Record {firing.key} as {outcome.state}", decide)

    def is_open(self, automation: SquadAutomation, firing: Firing) -> bool:
        """Read whether the firing still has work left."""
        current = FiringHistory.of(self.store.read(), automation).current(firing)
        return current is not None and current.is_open

    def _fire(
        self,
        automation: SquadAutomation,
        cause: FiringCause,
        is_new: Callable[[RecordSnapshot], bool],
        **event: str,
    ) -> bool:
        def decide(records: RecordSnapshot) -> bool:
            if is_new(records):
                firing = self._new(records, automation, cause).model_copy(update=event)
                append_firing(records, automation, firing, by=cause)
                return True
            return bool(FiringHistory.of(records, automation).open)

        return self.store.update(f"Fire {automation.key}", decide)

    def _new(
        self, records: RecordSnapshot, automation: SquadAutomation, cause: FiringCause
    ) -> Firing:
        now, last = self.host.clock.now(), FiringHistory.of(records, automation).last
        return Firing(
            id=uuid.uuid4().hex,
            at=now,
            job=automation.key,
            number=last.number + 1 if last else 1,
            state="fired",
            cause=cause,
            fired_at=now,
            cools_from=now,
        )

    def _require_cooled_down(
        self, records: RecordSnapshot, automation: SquadAutomation, advice: str = ""
    ) -> None:
        if until := cooldown_end(records, automation, self.host.clock.now()):
            raise FiringDeferred(f"Its cooldown lasts until {until:%Y-%m-%d %H:%M} UTC.{advice}")


def definition_row(automation: SquadAutomation) -> Row:
    """Describe an automation as its squad defines it."""
    definition = automation.definition
    return {
        "name": definition.name,
        "squad": automation.squad.name,
        "agents": list(definition.agents),
        "kind": automation.condition.kind,
        "condition": automation.condition.text,
        "priority": definition.priority,
        "cooldown_seconds": int(definition.cooldown.total_seconds()),
        "enabled": automation.enabled,
    }


def status_row(records: RecordSnapshot, automation: SquadAutomation, now: datetime) -> Row:
    """Describe an automation with its recent firings and its next one."""
    history = FiringHistory.of(records, automation)
    last, shown = history.last, {"number", "state", "cause", "fired_at", "detail", "url"}
    return definition_row(automation) | {
        "fired": last.number if last else 0,
        "last_fired": last and last.fired_at,
        "state": last and last.state,
        "detail": last and f"{last.url} {last.detail}".strip(),
        "cooldown_until": cooldown_end(records, automation, now),
        "next": next_time(history, automation, now) if automation.enabled else None,
        "recent": [firing.model_dump(include=shown) for firing in history.firings[-_MAX_SHOWN:]],
    }


def unknown_status_row(automation: SquadAutomation) -> Row:
    """Stand in for `status_row` when the records cannot be read."""
    blank = dict.fromkeys(["fired", "last_fired", "detail", "cooldown_until", "next", "recent"])
    return definition_row(automation) | blank | {"state": "unknown"}


def condition_row(automation: SquadAutomation, holds: Callable[[str], bool]) -> Row:
    """Describe an automation with whether its SQL condition holds, without firing it."""
    is_sql = automation.enabled and automation.condition.kind == "sql"
    try:
        verdict = holds(automation.condition.text) if is_sql else None
    except SquadError as error:
        return definition_row(automation) | {"holds": None, "problem": str(error)}
    return definition_row(automation) | {"holds": verdict, "problem": None}
