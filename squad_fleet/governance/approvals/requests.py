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
from squad_fleet.governance import records
from squad_fleet.governance.records import AUDIT, AuditEntry, RecordKind, RecordSnapshot
from squad_fleet.governance.settings import Level

ApprovalState = Literal["asked", "announced", "approved", "denied", "done"]
KEY_LENGTH = 10
_ANSWER_LIFETIME = timedelta(days=7)
_RECENT = timedelta(days=30)
_PREVIOUS_STATES: Mapping[ApprovalState, set[ApprovalState]] = {
    "announced": {"asked"},
    "approved": {"asked", "announced"},
    "denied": {"asked", "announced", "approved"},
    "done": {"approved"},
}


class ApprovalRequest(records.StateRecord):
    """One state of a request. The last on its page is the present one."""

    digest: str
    """The hash of the action and its content. The content itself is never stored."""
    round: int
    """How often this very action has been asked for."""
    state: ApprovalState
    action: str
    level: Level
    summary: str = ""
    issue: int | None = None
    squad: str | None = None
    cost_usd: float = 0.0
    resume: dict[str, str] = Field(default_factory=dict)
    """The action's `resume`, from which approved work is started again."""
    by: str = ""

    @property
    def name(self) -> str:
        """The id that people type."""
        return self.digest[:KEY_LENGTH] + (f"-{self.round}" if self.round > 1 else "")

    @property
    def approval(self) -> str:
        """The comment that approves it."""
        return f"/squad approve {self.name}" + f" {self.action}" * (self.level == "confirm")

    @property
    def is_open(self) -> bool:
        """Whether it still waits for an answer."""
        return self.state in {"asked", "announced"}

    @property
    def expires(self) -> datetime:
        """When its answer, if it has one, stops counting."""
        return self.at + _ANSWER_LIFETIME

    def applies(self, level: Level, now: datetime) -> bool:
        """Check whether it still covers the action, which the policy now puts at `level`."""
        if self.state == "done":
            return not happens_each_time(self.action)
        if not self.is_open and now > self.expires:
            return False
        return self.state == "denied" or level != "confirm" or self.level == "confirm"


REQUESTS = RecordKind("approvals", ApprovalRequest, lambda request: request.digest[:KEY_LENGTH])


def digest_of(action: PolicyAction, squad: str | None) -> str:
    """Hash what an approval is bound to. One changed byte makes it another request."""
    parts = [action.name, action.issue, squad, action.content]
    return hashlib.sha256(json.dumps(parts).encode()).hexdigest()


@dataclass(frozen=True)
class ApprovalStore:
    """The requests in the state ref. Each step of one also goes into the audit trail."""

    store: records.RecordStore
    clock: Clock

    def named(self, name: str) -> ApprovalRequest | None:
        """Find a request by the id that a person typed, unless a later round has replaced it."""
        found = _current(self.store.read(), name[:KEY_LENGTH])
        return found if found and found.name == name else None

    def for_digest(self, digest: str) -> ApprovalRequest | None:
        """Find the latest request for exactly this action and content."""
        return _for_digest(self.store.read(), digest)

    def recently_asked(self) -> list[ApprovalRequest]:
        """Return the requests of the last 30 days as they are now, oldest first.

        The audit trail finds them without reading every page.
        """
        snapshot, since = self.store.read(), records.day_of(self.clock.now() - _RECENT)
        entries = snapshot.read(AUDIT, *(day for day in snapshot.pages(AUDIT) if day >= since))
        keys = (entry.id[:KEY_LENGTH] for entry in entries if entry.event == "asked")
        return [request for key in keys if (request := _current(snapshot, key))]

    def open(self, draft: ApprovalRequest) -> ApprovalRequest:
        """Store `draft` and return it, or return another job's request for the same round."""

        def decide(snapshot: RecordSnapshot) -> ApprovalRequest:
            found = _for_digest(snapshot, draft.digest)
            return found if found and found.round >= draft.round else _append(snapshot, draft)

        return self.store.update(f"Record {draft.action} as {draft.state}", decide)

    def advance(
        self, request: ApprovalRequest, state: ApprovalState, by: str = ""
    ) -> tuple[ApprovalRequest, bool]:
        """Move a request to `state` if it can go there, and return it and whether this call did."""
        changes = {"id": uuid.uuid4().hex, "at": self.clock.now(), "state": state}
        moved = request.model_copy(update=changes | {"by": by or request.by})

        def decide(snapshot: RecordSnapshot) -> tuple[ApprovalRequest, bool]:
            found = _for_digest(snapshot, request.digest) or request
            if found.round == request.round and found.state in _PREVIOUS_STATES[state]:
                found = _append(snapshot, moved)
            return found, found.id == moved.id

        return self.store.update(f"Record {request.name} as {state}", decide)


def _current(snapshot: RecordSnapshot, key: str) -> ApprovalRequest | None:
    return next(reversed(snapshot.read(REQUESTS, key)), None)


def _for_digest(snapshot: RecordSnapshot, digest: str) -> ApprovalRequest | None:
    found = _current(snapshot, digest[:KEY_LENGTH])
    if found and found.digest != digest:
        raise Refused(f"Request {found.name} was for other content. Change the content and retry.")
    return found


def _append(snapshot: RecordSnapshot, request: ApprovalRequest) -> ApprovalRequest:
    snapshot.append(REQUESTS, request)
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
        snapshot.append(AUDIT, entry)
    return request
