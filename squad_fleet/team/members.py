"""Who is on a team, and which of the five standing seats each could fill."""

import re
from dataclasses import dataclass
from enum import Enum

from squad_fleet.core.markdown import words


class TeamPosition(Enum):
    """In the order in which answers are shown."""

    LEAD = "🎯", "Lead"
    BACKEND = "🔧", "Backend Engineer"
    FRONTEND = "🎨", "Frontend Engineer"
    TESTER = "🧪", "Tester"
    SCRIBE = "📝", "Scribe"

    def __init__(self, emoji: str, role: str) -> None:
        self.emoji = emoji
        self.role = role

    @property
    def stand_in(self) -> "TeamMember":
        return TeamMember(self.name.title(), self.role, self.name.lower(), "built-in")


# The most telling first: a "QA Lead" is a tester.
_POSITION_PATTERNS = {
    TeamPosition.SCRIBE: r"scribe|session logger",
    TeamPosition.TESTER: r"test(?:s|er|ing)?|qa|quality",
    TeamPosition.FRONTEND: r"front ?end|ui",
    TeamPosition.BACKEND: r"back ?end|core(?: \w+)? (?:dev|developer|engineer)|full ?stack",
    TeamPosition.LEAD: r"lead|architect",
}


@dataclass(frozen=True)
class TeamMember:
    name: str
    role: str
    folder: str
    """The name of its folder in `agents/`."""
    layer: str
    alias: str = ""
    is_active: bool = True

    @property
    def seat(self) -> TeamPosition | None:
        return position_of(self.name) or position_of(self.role)

    @property
    def names(self) -> set[str]:
        return {name_key(name) for name in (self.name, self.folder, self.alias)} - {""}


def position_of(title: str) -> TeamPosition | None:
    spoken = words(title)
    return next(
        (
            seat
            for seat, sign in _POSITION_PATTERNS.items()
            if re.search(rf"\b(?:{sign})\b", spoken)
        ),
        None,
    )


def name_key(name: str) -> str:
    """`Dr. Sarah`, `dr-sarah` and `DrSarah` are one name."""
    return words(name).replace(" ", "")
