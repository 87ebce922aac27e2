"""Requests for approval and what became of them, as records in the state ref."""

import hashlib
import json
import uuid
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Literal

from pydantic import Field

from squad_fleet.core.errors import Refused
from squad_fleet.core.gate import PolicyAction, happens_each_time
from squad_fleet.core.host import Clock
from squad_fleet.governance.records import (
    AUDIT,
    AuditEntry,
    RecordKind,
    RecordSnapshot,
    RecordStore,
    StateRecord,
    day_of,
)
from squad_fleet.governance.settings import Level

ApprovalState = Literal["asked", "announced", "approved", "denied", "done"]
KEY_LENGTH = 10
ANSWER_LIFETIME = timedelta(days=7)
_LATELY = timedelta(days=30)
_FOLLOWS: Mapping[ApprovalState, set[ApprovalState]] = {
    "announced": {"asked"},
    "approved": {"asked", "announced"},
    "denied": {"asked", "announced", "approved"},
    "done": {"approved"},
}


class ApprovalRequest(StateRecord):
    """One state of a request. The last on its page is the present one."""

    digest: str
    """Of the action and its content. The content itself is never stored."""
    round: int
    """Counts how often this very action has been asked for."""
    state: ApprovalState
    action: str
    level: Level
    summary: str = ""
    issue: int | None = None
    squad: str | None = None
    cost_usd: float = 0.0
    resume: dict[str, str] = Field(default_factory=dict)
    by: str = ""

    @property
    def name(self) -> str:
        """What people type."""
        return self.digest[:KEY_LENGTH] + (f"-{self.round}" if self.round > 1 else "")

    @property
    def approval(self) -> str:
        """The comment that approves it."""
        return f"/squad approve {self.name}" + f" {self.action}" * (self.level == "confirm")

    @property
    def is_open(self) -> bool:
        return self.state in {"asked", "announced"}

    def stands(self, level: Level, now: datetime) -> bool:
        """Whether it still speaks for the action, which the policy now puts at `level`."""
        if self.state == "done":
            return not happens_each_time(self.action)
        if not self.is_open and now - self.at > ANSWER_LIFETIME:
            return False
        return self.state == "denied" or level != "confirm" or self.level == "confirm"


REQUESTS = RecordKind(
    "approvals", ApprovalRequest, page_of=lambda request: request.digest[:KEY_LENGTH]
)


def digest_of(action: PolicyAction, squad: str | None) -> str:
    parts = [action.name, action.issue, squad, action.content]
    return hashlib.sha256(json.dumps(parts).encode()).hexdigest()


@dataclass(frozen=True)
class ApprovalStore:
    journal: RecordStore
    clock: Clock

    def named(self, name: str) -> ApprovalRequest | None:
        found = _present(self.journal.read(), name[:KEY_LENGTH])
        return found if found and found.name == name else None

    def about(self, digest: str) -> ApprovalRequest | None:
        return _about(self.journal.read(), digest)

    def asked_lately(self) -> list[ApprovalRequest]:
        """As they are now, oldest first. The audit trail finds them without reading every page."""
        book, since = self.journal.read(), day_of(self.clock.now() - _LATELY)
        entries = book.read(AUDIT, *(day for day in book.pages(AUDIT) if day >= since))
        found = (_present(book, each.id[:KEY_LENGTH]) for each in entries if each.event == "asked")
        return list(filter(None, found))

    def open(self, draft: ApprovalRequest) -> ApprovalRequest:
        """Starts the round of `draft`, unless another job has: then its request is returned."""

        def decide(book: RecordSnapshot) -> ApprovalRequest:
            found = _about(book, draft.digest)
            return found if found and found.round >= draft.round else _append(book, draft)

        return self.journal.update(f"Record {draft.action} as {draft.state}", decide)

    def advance(
        self, request: ApprovalRequest, state: ApprovalState, by: str = ""
    ) -> tuple[ApprovalRequest, bool]:
        """The request as it now is, and whether this call was the one that moved it."""
        changes = {"id": uuid.uuid4().hex, "at": self.clock.now(), "state": state}
        moved = request.model_copy(update=changes | {"by": by or request.by})

        def decide(book: RecordSnapshot) -> tuple[ApprovalRequest, bool]:
            found = _about(book, request.digest) or request
            if found.round == request.round and found.state in _FOLLOWS[state]:
                found = _append(book, moved)
            return found, found.id == moved.id

        return self.journal.update(f"Record {request.name} as {state}", decide)


def _present(book: RecordSnapshot, key: str) -> ApprovalRequest | None:
    return next(reversed(book.read(REQUESTS, key)), None)


def _about(book: RecordSnapshot, digest: str) -> ApprovalRequest | None:
    found = _present(book, digest[:KEY_LENGTH])
    if found and found.digest != digest:
        raise Refused(f"Request {found.name} was for other content. Change the content and retry.")
    return found


def _append(book: RecordSnapshot, request: ApprovalRequest) -> ApprovalRequest:
    book.append(REQUESTS, request)
    if request.state != "announced":
        entry = AuditEntry(
            id=f"{request.name}.{request.state}",
            at=request.at,
            event=request.state,
            subject=request.action,
            squad=request.squad,
            issue=request.issue,
            by=request.by,
            detail=request.summary,
        )
        book.append(AUDIT, entry)
    return request
