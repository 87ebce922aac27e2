"""What `squad status` reports about the team."""

from dataclasses import dataclass

from squad_fleet.team.members import Member
from squad_fleet.team.memory.knowledge import Knowledge


@dataclass(frozen=True)
class AgentStatus:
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
class Status:
    agents: list[AgentStatus]
    layers: list[LayerStatus]
    decisions: int
    problems: list[str]


def status(knowledge: Knowledge) -> Status:
    team = knowledge.team
    return Status(
        [_of(member, knowledge) for member in team.members],
        [LayerStatus(layer.name, layer.shown, layer.name in team.rosters) for layer in team.layers],
        len(knowledge.decisions),
        knowledge.router.problems if team.members else [],
    )


def _of(member: Member, knowledge: Knowledge) -> AgentStatus:
    dates = [entry.date for entry in knowledge.history(member) if not entry.is_background]
    return AgentStatus(
        member.name, member.role, len(dates), max(dates, default="") or None, member.layer
    )
