"""Puts a question to specialists, and has the Lead reconcile their answers."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from pydantic import BaseModel, Field

from squad_fleet.core.errors import SquadError
from squad_fleet.core.templates import prompt
from squad_fleet.team.consulting.specialists import SpecialistBriefing, SpecialistRunner
from squad_fleet.team.keywords import rank, stems
from squad_fleet.team.memory.entries import DATE, MemoryEntry
from squad_fleet.team.memory.learnings import DECISION_MARKER_PATTERN
from squad_fleet.team.roster import TeamPosition

PROPOSAL = "[proposal]"


class Reply(BaseModel):
    answer: str = Field(min_length=1, description="Your answer in Markdown, without your name.")


@dataclass(frozen=True)
class TeamQuestion:
    text: str
    material: str = ""
    """What was piped in with it."""

    @property
    def queries(self) -> list[str]:
        """What to look up: not the names to which the question is addressed."""
        subject = re.sub(r"^(?:\s*@[\w./-]+[,:]?)+", "", self.text).strip()
        return [subject, self.material] if self.material else [subject]


@dataclass(frozen=True)
class SpecialistAnswer:
    name: str
    label: str
    tier: int
    text: str = ""
    unverified: list[str] = field(default_factory=list)
    """Citations that the history does not bear out."""
    error: str | None = None

    @property
    def markdown(self) -> str:
        return f"{self.label}:\n\n{self.text or f'No answer. {self.error}'}"

    def as_advice(self) -> "SpecialistAnswer":
        """So that `squad sync` takes none of it for a decision."""
        return replace(self, text=DECISION_MARKER_PATTERN.sub(PROPOSAL, self.text))


def ask(
    panel: SpecialistRunner,
    briefings: Sequence[SpecialistBriefing],
    question: TeamQuestion,
    decisions: Sequence[MemoryEntry],
    to_reconcile: Sequence[SpecialistAnswer] = (),
) -> list[SpecialistAnswer]:
    task = prompt("team", "ask", question=question, answers=to_reconcile)
    outcomes = panel.consult([(briefing, task) for briefing in briefings], Reply)
    return [
        _answer(briefing, outcome, decisions)
        for briefing, outcome in zip(briefings, outcomes, strict=True)
    ]


def reconcile(
    panel: SpecialistRunner,
    lead: SpecialistBriefing,
    question: TeamQuestion,
    record: Sequence[MemoryEntry],
    answers: list[SpecialistAnswer],
) -> SpecialistAnswer:
    """`record` is what the Lead may cite, beside its own history."""
    (verdict,) = ask(panel, [lead], question, record, answers)
    return replace(verdict, label=f"{verdict.label}, reconciling")


def _answer(
    briefing: SpecialistBriefing, outcome: Reply | SquadError, decisions: Sequence[MemoryEntry]
) -> SpecialistAnswer:
    specialist = briefing.specialist
    blank = SpecialistAnswer(specialist.name, specialist.label, int(briefing.tier))
    if isinstance(outcome, SquadError):
        return replace(blank, error=str(outcome))
    text, unverified = check_citations(outcome.answer.strip(), [*specialist.history, *decisions])
    answer = replace(blank, text=text, unverified=unverified)
    return answer.as_advice() if specialist.seat is TeamPosition.SCRIBE else answer


# SEAM: Checks each `[history: <date> — <summary>]` of an answer against the files.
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
