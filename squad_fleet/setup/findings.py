"""What one of the doctor's checks found."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Finding:
    status: Literal["ok", "warning", "unknown", "failed"]
    detail: str
    """For all but `ok`, it ends with the fix."""


def ok(detail: str) -> Finding:
    return Finding("ok", detail)


def warning(detail: str) -> Finding:
    return Finding("warning", detail)


def unknown(detail: str) -> Finding:
    return Finding("unknown", detail)


def failed(detail: str) -> Finding:
    return Finding("failed", detail)
