"""Puts a question to specialists, checks their citations, and has the Lead reconcile them."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from pydantic import BaseModel, ConfigDict, Field

from squad_fleet.core.errors import SquadError
from squad_fleet.core.templates import prompt
from squad_fleet.team.consulting.specialists import SpecialistBriefing, SpecialistRunner
from squad_fleet.team.keywords import rank, stems
from squad_fleet.team.memory.entries import DATE, MemoryEntry
from squad_fleet.team.memory.learnings import DECISION_MARKER_PATTERN
from squad_fleet.team.roster import TeamPosition

PROPOSAL = "[proposal]"

_CITATION = re.compile(r"\[history:\s*((?:[^\[\]]|\[[^\[\]]*\]){0,2000})\]", re.IGNORECASE)
_NEXT_CITATION = re.compile(rf";\s*(?={DATE.pattern}|undated\b)")
_CITED_DATE = re.compile(rf"\(?(?:({DATE.pattern})\S*|undated\b\S*)?\s*(?:global\))?")
_CANDIDATES = 5


# What a specialist returns. A docstring on a result type would reach the model.
class SpecialistReply(BaseModel):  # noqa: D101
    model_config = ConfigDict(title="Reply")

    answer: str = Field(min_length=1, description="Your answer in Markdown, without your name.")


@dataclass(frozen=True)
class TeamQuestion:
    """What the user asks the team."""

    text: str
    material: str = ""
    """What was piped in with it."""

    @property
    def queries(self) -> list[str]:
        """What to look up in memory: the text without its addressees, then the material."""
        subject = re.sub(r"^(?:\s*@[\w./-]+[,:]?)+", "", self.text).strip()
        return [subject, self.material] if self.material else [subject]


@dataclass(frozen=True)
class SpecialistAnswer:
    """One specialist's checked answer, or the error that took its place."""

    name: str
    label: str
    tier: int
    """The `LookupTier` by which its history was chosen."""
    text: str = ""
    unverified: list[str] = field(default_factory=list)
    """Citations that the history does not bear out."""
    error: str | None = None

    @property
    def markdown(self) -> str:
        """The answer below the specialist's label."""
        return f"{self.label}:\n\n{self.text or f'No answer. {self.error}'}"

    def as_advice(self) -> "SpecialistAnswer":
        """Turn the decisions marked in it into proposals, which `squad sync` ignores."""
        return replace(self, text=DECISION_MARKER_PATTERN.sub(PROPOSAL, self.text))


def ask(
    runner: SpecialistRunner,
    briefings: Sequence[SpecialistBriefing],
    question: TeamQuestion,
    decisions: Sequence[MemoryEntry],
    to_reconcile: Sequence[SpecialistAnswer] = (),
) -> list[SpecialistAnswer]:
    """Put the question to all of the briefed specialists at once. Answers keep their order."""
    task = prompt("team", "ask", question=question, answers=to_reconcile)
    outcomes = runner.consult([(briefing, task) for briefing in briefings], SpecialistReply)
    return [
        _answer(briefing, outcome, decisions)
        for briefing, outcome in zip(briefings, outcomes, strict=True)
    ]


def reconcile(
    runner: SpecialistRunner,
    lead: SpecialistBriefing,
    question: TeamQuestion,
    citable: Sequence[MemoryEntry],
    answers: list[SpecialistAnswer],
) -> SpecialistAnswer:
    """Have the Lead merge the answers into one. It may cite `citable` and its own history."""
    (reconciled,) = ask(runner, [lead], question, citable, answers)
    return replace(reconciled, label=f"{reconciled.label}, reconciling")


def _answer(
    briefing: SpecialistBriefing,
    outcome: SpecialistReply | SquadError,
    decisions: Sequence[MemoryEntry],
) -> SpecialistAnswer:
    specialist = briefing.specialist
    blank = SpecialistAnswer(specialist.name, specialist.label, int(briefing.tier))
    if isinstance(outcome, SquadError):
        return replace(blank, error=str(outcome))
    text, unverified = check_citations(outcome.answer.strip(), [*specialist.history, *decisions])
    answer = replace(blank, text=text, unverified=unverified)
    return answer.as_advice() if specialist.position is TeamPosition.SCRIBE else answer


def check_citations(answer: str, entries: Sequence[MemoryEntry]) -> tuple[str, list[str]]:
    """Check each `[history: <date> — <summary>]` of an answer against the entries.

    Returns the answer with each unfounded citation marked, and those citations.
    """
    unverified: list[str] = []

    def checked(citation: re.Match[str]) -> str:
        claims = {
            claim: _is_in_history(claim, entries) for claim in _NEXT_CITATION.split(citation[1])
        }
        unverified.extend(claim for claim, is_found in claims.items() if not is_found)
        return " ".join(
            f"[history: {claim}]" if is_found else f"[unverified, not found in history: {claim}]"
            for claim, is_found in claims.items()
        )

    return _CITATION.sub(checked, answer), unverified


def _is_in_history(claim: str, entries: Sequence[MemoryEntry]) -> bool:
    """Tell whether an entry of the cited day has most of the summary's words."""
    when = _CITED_DATE.match(claim)
    day, summary = (when[1], claim[when.end() :]) if when else (None, claim)
    texts = [entry.content for entry in entries if not day or entry.date == day]
    cited, *found = stems([summary, *(texts[i] for i in rank(summary, texts, _CANDIDATES))])
    if not cited:
        return bool(day and texts)
    return any(2 * len(cited & words) > len(cited) for words in found)
