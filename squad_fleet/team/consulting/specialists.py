"""Someone who can be consulted, and what they are told before they answer."""

from collections.abc import Sequence
from dataclasses import dataclass

from squad_fleet.agent.meter import Meter
from squad_fleet.agent.tools import Tool
from squad_fleet.core.markdown import words
from squad_fleet.team.members import TeamMember, TeamPosition
from squad_fleet.team.memory.entries import MemoryEntry
from squad_fleet.team.memory.knowledge import Knowledge
from squad_fleet.team.memory.search import LookupTier, look_up, search

RELATED_DECISIONS = 3


@dataclass(frozen=True)
class Specialist:
    name: str
    role: str
    instructions: str
    model: str | None = None
    tools: Sequence[Tool] = ()
    """Beside the read-only tools that everyone has."""
    history: Sequence[MemoryEntry] = ()
    seat: TeamPosition | None = None
    tag: str = ""
    """Its tag on the memory server; without one, the server is not asked."""
    effort: str | None = None
    squad: str | None = None
    """Set for an agent of a SQUAD.md."""
    meter: Meter | None = None
    """Its squad's, in place of the panel's."""

    @property
    def label(self) -> str:
        is_named_for_role = set(words(self.name).split()) <= set(words(self.role).split())
        if self.squad:
            return f"👤 {self.name}"
        title = self.role if is_named_for_role else f"{self.name} ({self.role})"
        return f"{self.seat.emoji if self.seat else '👤'} {title}"


@dataclass(frozen=True)
class SpecialistBriefing:
    specialist: Specialist
    tier: LookupTier
    entries: Sequence[MemoryEntry]
    decisions: Sequence[MemoryEntry]


def specialist_for(member: TeamMember, knowledge: Knowledge) -> Specialist:
    """This is what reads the member's charter and history."""
    charter = knowledge.team.charter(member)
    return Specialist(
        member.name,
        member.role,
        charter.text,
        charter.model,
        history=knowledge.history(member),
        seat=member.seat,
        tag=member.folder,
    )


def brief_specialist(
    specialist: Specialist,
    queries: Sequence[str],
    decisions: Sequence[MemoryEntry],
    similar: Sequence[MemoryEntry],
) -> SpecialistBriefing:
    tier, entries = look_up(queries, specialist.history, similar)
    return SpecialistBriefing(
        specialist, tier, entries, search(queries, decisions, RELATED_DECISIONS)
    )
