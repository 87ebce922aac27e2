"""Puts a question to specialists, and has the Lead reconcile their answers."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from pydantic import BaseModel, Field

from squad_fleet.core.errors import SquadError
from squad_fleet.core.templates import prompt
from squad_fleet.team.consulting.citations import check_citations
from squad_fleet.team.consulting.panel import SpecialistRunner
from squad_fleet.team.consulting.specialists import SpecialistBriefing
from squad_fleet.team.members import TeamPosition
from squad_fleet.team.memory.entries import MemoryEntry
from squad_fleet.team.memory.learnings import DECISION_MARKER_PATTERN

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
