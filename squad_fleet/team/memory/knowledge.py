"""All that a team knows: its own files, and the merged runs that are not folded into them yet."""

from dataclasses import dataclass
from functools import cached_property

from squad_fleet.team.memory.entries import MemoryEntry
from squad_fleet.team.memory.learnings import TeamLearning, read_decisions, read_runs
from squad_fleet.team.roster import TeamMember, TeamPosition, name_key
from squad_fleet.team.routing import QuestionRouter
from squad_fleet.team.team import Team

# Whose knowledge each role of the pipeline draws on. The first also keeps what it learns.
PIPELINE_POSITIONS = {
    "productowner": (TeamPosition.LEAD, TeamPosition.SCRIBE),
    "architect": (TeamPosition.LEAD, TeamPosition.BACKEND, TeamPosition.FRONTEND),
    "developer": (TeamPosition.BACKEND, TeamPosition.FRONTEND),
    "tester": (TeamPosition.TESTER,),
    "reviewer": (
        TeamPosition.LEAD,
        TeamPosition.TESTER,
        TeamPosition.BACKEND,
        TeamPosition.FRONTEND,
    ),
    "peerreviewer": (
        TeamPosition.LEAD,
        TeamPosition.TESTER,
        TeamPosition.BACKEND,
        TeamPosition.FRONTEND,
    ),
    "docwriter": (TeamPosition.SCRIBE,),
}
_GENERALISTS = {"developer", "reviewer", "peerreviewer", ""}


class Knowledge:
    def __init__(self, team: Team) -> None:
        self.team = team
        self.router = QuestionRouter(team)

    @cached_property
    def runs(self) -> dict[str, list[TeamLearning]]:
        return read_runs(self.team.project)

    @cached_property
    def decisions(self) -> list[MemoryEntry]:
        recorded = [entry for layer in self.team.layers for entry in read_decisions(layer)]
        return recorded + [one.entry for one, _ in self._unfolded if self.is_decision(one)]

    def history(self, member: TeamMember) -> list[MemoryEntry]:
        """The project's entries, oldest first, then the global ones."""
        merged = [one.entry for one, keeper in self._unfolded if keeper == member]
        return sorted(self.team.history(member) + merged, key=lambda e: e.layer != "project")

    def advisers(self, role: str) -> list[TeamMember]:
        """The members whose knowledge a role of the pipeline draws on."""
        return list(filter(None, map(self.team.seated, PIPELINE_POSITIONS.get(name_key(role), ()))))

    def is_decision(self, learning: TeamLearning) -> bool:
        """The Scribe never decides, so what it marks as a decision is only a note."""
        speaker = self.team.named(learning.role)
        return learning.is_decision and not (speaker and speaker.seat is TeamPosition.SCRIBE)

    def keeper(self, learning: TeamLearning) -> TeamMember:
        """In whose history it belongs. What a generalist learned goes by its subject."""
        named = self.team.named(learning.role)
        speaker = [named] if named and name_key(learning.role) in named.names else []
        usual = [*self.advisers(learning.role), *filter(None, [named])]
        is_general = name_key(learning.role) in _GENERALISTS or not usual
        by_subject = self.router.matching(learning.text) if is_general and not speaker else []
        return [*speaker, *by_subject, *usual, self.team.lead][0]

    @cached_property
    def _unfolded(self) -> list[tuple[TeamLearning, TeamMember]]:
        runs = self.runs.values() if self.team.members else ()
        return [(one, self.keeper(one)) for run in runs for one in run]


# SEAM: What `squad status` reports about the team.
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
