"""What one of the doctor's checks found."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class DoctorFinding:
    status: Literal["ok", "warning", "unknown", "failed"]
    detail: str
    """For all but `ok`, it ends with the fix."""


def ok(detail: str) -> DoctorFinding:
    return DoctorFinding("ok", detail)


def warning(detail: str) -> DoctorFinding:
    return DoctorFinding("warning", detail)


def unknown(detail: str) -> DoctorFinding:
    return DoctorFinding("unknown", detail)


def failed(detail: str) -> DoctorFinding:
    return DoctorFinding("failed", detail)
