"""Checks each `[history: <date> — <summary>]` of an answer against the files."""

import re
from collections.abc import Sequence

from squad_fleet.team.keywords import rank, stems
from squad_fleet.team.memory.entries import DATE, MemoryEntry

_CITATION = re.compile(r"\[history:\s*((?:[^\[\]]|\[[^\[\]]*\]){0,2000})\]", re.IGNORECASE)
_NEXT = re.compile(rf";\s*(?={DATE.pattern}|undated\b)")
_WHEN = re.compile(rf"\(?(?:({DATE.pattern})\S*|undated\b\S*)?\s*(?:global\))?")
_CANDIDATES = 5


def check_citations(answer: str, entries: Sequence[MemoryEntry]) -> tuple[str, list[str]]:
    """The answer with each unfounded citation marked, and those citations."""
    unfounded: list[str] = []

    def checked(citation: re.Match[str]) -> str:
        claims = {claim: _is_founded(claim, entries) for claim in _NEXT.split(citation[1])}
        unfounded.extend(claim for claim, is_founded in claims.items() if not is_founded)
        return " ".join(
            f"[history: {claim}]" if is_founded else f"[unverified, not found in history: {claim}]"
            for claim, is_founded in claims.items()
        )

    return _CITATION.sub(checked, answer), unfounded


def _is_founded(claim: str, entries: Sequence[MemoryEntry]) -> bool:
    """An entry of that day must have most of the summary's words."""
    when = _WHEN.match(claim)
    day, summary = (when[1], claim[when.end() :]) if when else (None, claim)
    texts = [entry.content for entry in entries if not day or entry.date == day]
    cited, *found = stems([summary, *(texts[i] for i in rank(summary, texts, _CANDIDATES))])
    if not cited:
        return bool(day and texts)
    return any(2 * len(cited & words) > len(cited) for words in found)
