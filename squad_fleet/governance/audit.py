"""The audit trail: who asked for, allowed and did what."""

from squad_fleet.governance.records import RecordKind, StateRecord


class AuditEntry(StateRecord):
    event: str
    """What happened, such as `approved`."""
    subject: str
    """What it happened to: an action, a trigger or a routine."""
    squad: str | None = None
    issue: int | None = None
    by: str = ""
    detail: str = ""


AUDIT = RecordKind("audit", AuditEntry)
