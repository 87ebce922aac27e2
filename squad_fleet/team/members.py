"""Who is on a team, and which of the five standing seats each could fill."""

import re
from dataclasses import dataclass
from enum import Enum

from squad_fleet.core.markdown import words


class Seat(Enum):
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
    def stand_in(self) -> "Member":
        return Member(self.name.title(), self.role, self.name.lower(), "built-in")


# The most telling first: a "QA Lead" is a tester.
_SIGNS = {
    Seat.SCRIBE: r"scribe|session logger",
    Seat.TESTER: r"test(?:s|er|ing)?|qa|quality",
    Seat.FRONTEND: r"front ?end|ui",
    Seat.BACKEND: r"back ?end|core(?: \w+)? (?:dev|developer|engineer)|full ?stack",
    Seat.LEAD: r"lead|architect",
}


@dataclass(frozen=True)
class Member:
    name: str
    role: str
    folder: str
    """The name of its folder in `agents/`."""
    layer: str
    alias: str = ""
    is_active: bool = True

    @property
    def seat(self) -> Seat | None:
        return seat_of(self.name) or seat_of(self.role)

    @property
    def names(self) -> set[str]:
        return {key(name) for name in (self.name, self.folder, self.alias)} - {""}


def seat_of(title: str) -> Seat | None:
    spoken = words(title)
    return next(
        (seat for seat, sign in _SIGNS.items() if re.search(rf"\b(?:{sign})\b", spoken)), None
    )


def key(name: str) -> str:
    """`Dr. Sarah`, `dr-sarah` and `DrSarah` are one name."""
    return words(name).replace(" ", "")
