"""Cuts an Actions log down to the part that explains its failure."""

import re

from squad_fleet.core.escape import printable
from squad_fleet.core.secrets import Secrets
from squad_fleet.core.text import shorten

_TIMESTAMP = re.compile(r"^\ufeff?\d{4}-\d\d-\d\dT[\d:.]+Z ?", re.MULTILINE)
_SIGN_OF_FAILURE = re.compile(
    r"\b(?:fail(?:ed|ure)?|fatal|panic(?:ked)?|traceback|not ok)\b|(?:error|exception)\b|[✕✖●]",
    re.IGNORECASE,
)
_GAP = "[…]"
_LONGEST_LINE = 400
_BEFORE, _AFTER = 3, 12


def failing_part(log: str, secrets: Secrets, limit: int) -> str:
    """Cut an Actions log down to the `limit` characters that best explain its failure.

    Secrets go first, since one that a cut has halved is no longer recognised.
    """
    text = secrets.redact(printable(_TIMESTAMP.sub("", log)))
    lines = [shorten(line, _LONGEST_LINE) for line in _failed_step(text.strip().split("\n"))]
    kept, room = set[int](), limit - len(_GAP)
    for number in _by_importance(lines, limit):
        cost = len(lines[number]) + len(_GAP) + 2
        if number not in kept and cost <= room:
            kept.add(number)
            room -= cost
    shown = (
        line if number in kept else _GAP
        for number, line in enumerate(lines)
        if number in kept or number - 1 in kept or number == 0
    )
    return "\n".join(shown)


def _failed_step(lines: list[str]) -> list[str]:
    """Drop the set-up before the step that failed, and the clean-up after it."""
    errors = [number for number, line in enumerate(lines) if line.startswith("##[error]")]
    if not errors:
        return lines
    starts = (n for n in range(errors[0], -1, -1) if lines[n].startswith("##[group]Run "))
    return lines[next(starts, 0) : errors[-1] + 1]


def _by_importance(lines: list[str], limit: int) -> list[int]:
    """Rank the lines: the command, the end, those near each sign of failure, and the rest."""
    backwards = list(reversed(range(len(lines))))
    end, size = [], 0
    for number in backwards:
        if (size := size + len(lines[number]) + len(_GAP) + 2) > limit // 3:
            break
        end.append(number)
    signs = (number for number, line in enumerate(lines) if _SIGN_OF_FAILURE.search(line))
    around = (
        near
        for number in signs
        for near in range(max(number - _BEFORE, 0), min(number + _AFTER + 1, len(lines)))
    )
    return [0, *end, *around, *backwards]
