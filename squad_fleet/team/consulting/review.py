"""The Tester's and the Scribe's review of a plan or a diff, and what their findings may do."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, Field

from squad_fleet.core.errors import BadInput, SquadError
from squad_fleet.core.files import read_bytes, write_file
from squad_fleet.core.markdown import plain
from squad_fleet.core.templates import prompt, render
from squad_fleet.core.text import in_parts
from squad_fleet.team.consulting.questions import check_citations
from squad_fleet.team.consulting.specialists import SpecialistBriefing, SpecialistRunner
from squad_fleet.team.memory.editing import MarkdownFile
from squad_fleet.team.memory.entries import MemoryEntry
from squad_fleet.team.memory.learnings import DECISION_MARKER_PATTERN
from squad_fleet.team.memory.search import search, whole_history

PART_CHARACTERS = 150_000
MAX_CHARACTERS = 1_500_000
_MATCHING_DECISIONS = 10


class Remark(BaseModel):
    text: str = Field(min_length=1, description="What is wrong or missing, in a sentence or two.")
    blocker: bool = Field(default=False, description="A person should see this before going on.")
    contradicts: int | None = Field(
        default=None, description="The number of the recorded decision that is contradicted."
    )


class Remarks(BaseModel):
    findings: list[Remark] = Field(description="Empty if you found nothing.")


@dataclass(frozen=True)
class ReviewFinding:
    text: str
    blocker: bool
    contradicts: str | None = None


@dataclass(frozen=True)
class Opinion:
    name: str
    label: str
    findings: list[ReviewFinding] = field(default_factory=list)
    error: str | None = None


@dataclass(frozen=True)
class TeamReview:
    tester: Opinion
    scribe: Opinion

    @property
    def has_blocker(self) -> bool:
        """Whether to ask the user, who is the one to decide."""
        return any(finding.blocker for finding in self.tester.findings + self.scribe.findings)

    @property
    def contradicts_a_decision(self) -> bool:
        """The only thing that fails a review by itself: the Tester advises and never blocks."""
        return any(finding.contradicts for finding in self.scribe.findings)

    @property
    def markdown(self) -> str:
        return render("team", "review", opinions=[self.tester, self.scribe])


def review(
    panel: SpecialistRunner,
    tester: SpecialistBriefing,
    scribe: SpecialistBriefing,
    decisions: Sequence[MemoryEntry],
    kind: Literal["plan", "diff"],
    text: str,
) -> TeamReview:
    """A long text is reviewed in parts, so that none of it goes unseen."""
    if len(text) > MAX_CHARACTERS:
        raise BadInput(f"The {kind} has over {MAX_CHARACTERS:,} characters. Review a part of it.")
    tasks = []
    for part in in_parts(text, PART_CHARACTERS):
        shown = replace(scribe, decisions=_to_check(part, decisions))
        tasks.append((tester, prompt("team", "review_risks", kind=kind, text=part)))
        tasks.append((shown, prompt("team", "review_decisions", kind=kind, text=part)))
    outcomes = list(zip((b for b, _ in tasks), panel.consult(tasks, Remarks), strict=True))
    return TeamReview(
        _opinion(outcomes[0::2], decisions, keeps_record=False),
        _opinion(outcomes[1::2], decisions, keeps_record=True),
    )


def _to_check(text: str, decisions: Sequence[MemoryEntry]) -> list[MemoryEntry]:
    """A contradiction need share no word with the decision, so the newest are shown as well."""
    shown = [*search([text], decisions, _MATCHING_DECISIONS), *whole_history(decisions)]
    return list({(entry.date, entry.title or entry.text): entry for entry in shown}.values())


def _opinion(
    outcomes: Sequence[tuple[SpecialistBriefing, Remarks | SquadError]],
    decisions: Sequence[MemoryEntry],
    keeps_record: bool,
) -> Opinion:
    specialist = outcomes[0][0].specialist
    findings, error = [], None
    for briefing, outcome in outcomes:
        if isinstance(outcome, SquadError):
            error = str(outcome)
            continue
        for remark in outcome.findings:
            text, _ = check_citations(
                DECISION_MARKER_PATTERN.sub("", remark.text), [*specialist.history, *decisions]
            )
            finding = ReviewFinding(text, remark.blocker)
            findings.append(_on_record(finding, remark, briefing) if keeps_record else finding)
    return Opinion(specialist.name, specialist.label, findings, error)


def _on_record(
    finding: ReviewFinding, remark: Remark, briefing: SpecialistBriefing
) -> ReviewFinding:
    """The Scribe never decides: its blocker stands only on a decision that was really made."""
    decision = dict(enumerate(briefing.decisions, 1)).get(remark.contradicts or 0)
    return ReviewFinding(
        finding.text, bool(decision), plain(decision.headline) if decision else None
    )


# SEAM: A plan file and its `## Squad Review` section.
REVIEW_SECTION = "Squad Review"


def read_plan(file: Path) -> str:
    """Without an earlier review, which would sway the next."""
    plan = _open(file)
    earlier = plan.section(REVIEW_SECTION)
    text = (plan.replaced(earlier, "") if earlier else plan).text.strip()
    if not text:
        raise BadInput(f"{file} is empty, so there is nothing to review.")
    return text


def save_review(file: Path, review: str) -> None:
    """Reads the plan again, since it may have been edited while the review ran."""
    plan = _open(file)
    earlier = plan.section(REVIEW_SECTION)
    write_file(file, (plan.replaced(earlier, review) if earlier else plan.appended(review)).data)


def _open(file: Path) -> MarkdownFile:
    return MarkdownFile(read_bytes(file), str(file))
