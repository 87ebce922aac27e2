"""What `squad status` reports about the team."""

from dataclasses import dataclass

from squad_fleet.team.members import TeamMember
from squad_fleet.team.memory.knowledge import Knowledge


@dataclass(frozen=True)
class MemberStatus:
    name: str
    role: str
    entries: int
    last: str | None
    layer: str


@dataclass(frozen=True)
class LayerStatus:
    name: str
    path: str
    has_team: bool


@dataclass(frozen=True)
class TeamStatus:
    agents: list[MemberStatus]
    layers: list[LayerStatus]
    decisions: int
    problems: list[str]


def read_status(knowledge: Knowledge) -> TeamStatus:
    team = knowledge.team
    return TeamStatus(
        [_member_status(member, knowledge) for member in team.members],
        [LayerStatus(layer.name, layer.shown, layer.name in team.rosters) for layer in team.layers],
        len(knowledge.decisions),
        knowledge.router.problems if team.members else [],
    )


def _member_status(member: TeamMember, knowledge: Knowledge) -> MemberStatus:
    dates = [entry.date for entry in knowledge.history(member) if not entry.is_background]
    return MemberStatus(
        member.name, member.role, len(dates), max(dates, default="") or None, member.layer
    )
