"""All that a team knows, and the summary of it that `squad status` shows."""

from dataclasses import dataclass
from functools import cached_property

from squad_fleet.team.memory.decisions import read_decisions
from squad_fleet.team.memory.entries import MemoryEntry, project_first, read_history
from squad_fleet.team.memory.learnings import TeamLearning, read_runs
from squad_fleet.team.roster import TeamMember, TeamPosition, name_key
from squad_fleet.team.routing import QuestionRouter
from squad_fleet.team.team import Team

_ENGINEERS = (TeamPosition.BACKEND, TeamPosition.FRONTEND)
# Whose knowledge each role of the pipeline draws on. The first also keeps what it learns.
# A role need not be listed: it then goes by the subject of its task, and by the Lead.
PIPELINE_POSITIONS = {
    "productowner": (TeamPosition.LEAD, TeamPosition.SCRIBE),
    "architect": (TeamPosition.LEAD, *_ENGINEERS),
    "developer": _ENGINEERS,
    "tester": (TeamPosition.TESTER,),
    "reviewer": (TeamPosition.LEAD, TeamPosition.TESTER, *_ENGINEERS),
    "peerreviewer": (TeamPosition.LEAD, TeamPosition.TESTER, *_ENGINEERS),
    "docwriter": (TeamPosition.SCRIBE,),
}
_GENERALISTS = {"developer", "reviewer", "peerreviewer", ""}


class Knowledge:
    """The team's histories and decisions, with those of merged runs that are not yet synced."""

    def __init__(self, team: Team) -> None:
        self.team = team
        self.router = QuestionRouter(team)

    @cached_property
    def runs(self) -> dict[str, list[TeamLearning]]:
        """The learnings of each run file that waits for `squad sync`, by its path."""
        return read_runs(self.team.project)

    @cached_property
    def decisions(self) -> list[MemoryEntry]:
        """The decisions of both layers, then those of the unsynced runs."""
        recorded = [entry for layer in self.team.layers for entry in read_decisions(layer)]
        unsynced = [learning.entry for learning, _ in self._unsynced if self.is_decision(learning)]
        return recorded + unsynced

    def history(self, member: TeamMember) -> list[MemoryEntry]:
        """Read a member's entries: the project's, oldest first, then the global ones."""
        unsynced = [learning.entry for learning, owner in self._unsynced if owner == member]
        return project_first(self.synced_history(member) + unsynced)

    def synced_history(self, member: TeamMember) -> list[MemoryEntry]:
        """Read the member's history files alone, the project's first."""
        texts = {layer.name: layer.read(member.history_path) or "" for layer in self.team.layers}
        return [entry for name, text in texts.items() for entry in read_history(text, name)]

    def advisers(self, role: str) -> list[TeamMember]:
        """List the members whose knowledge a role of the pipeline draws on."""
        positions = PIPELINE_POSITIONS.get(name_key(role), ())
        return list(filter(None, map(self.team.member_in, positions)))

    def is_decision(self, learning: TeamLearning) -> bool:
        """Tell whether a learning binds the team. The Scribe's never does: it is only a note."""
        speaker = self.team.named(learning.role)
        return learning.is_decision and not (speaker and speaker.position is TeamPosition.SCRIBE)

    def owner(self, learning: TeamLearning) -> TeamMember:
        """Choose in whose history a learning belongs. A generalist's goes by its subject."""
        named = self.team.named(learning.role)
        speaker = [named] if named and name_key(learning.role) in named.names else []
        usual = [*self.advisers(learning.role), *filter(None, [named])]
        is_general = name_key(learning.role) in _GENERALISTS or not usual
        by_subject = self.router.matching(learning.text) if is_general and not speaker else []
        return [*speaker, *by_subject, *usual, self.team.lead][0]

    @cached_property
    def _unsynced(self) -> list[tuple[TeamLearning, TeamMember]]:
        runs = self.runs.values() if self.team.members else ()
        return [(learning, self.owner(learning)) for run in runs for learning in run]


@dataclass(frozen=True)
class MemberStatus:
    """A member, and how much it has learned."""

    name: str
    role: str
    entries: int
    last: str | None
    """The date of the newest entry."""
    layer: str


@dataclass(frozen=True)
class LayerStatus:
    """A layer's folder, and whether it holds a roster."""

    name: str
    path: str
    has_team: bool


@dataclass(frozen=True)
class TeamStatus:
    """What `squad status` reports about the team. Its fields, at any depth, are `--json` keys."""

    agents: list[MemberStatus]
    layers: list[LayerStatus]
    decisions: int
    problems: list[str]


def read_status(knowledge: Knowledge) -> TeamStatus:
    """Count what the team knows, and check its routing."""
    team, agents = knowledge.team, []
    for member in team.members:
        dates = [entry.date for entry in knowledge.history(member) if not entry.is_background]
        last = max(dates, default="") or None
        agents.append(MemberStatus(member.name, member.role, len(dates), last, member.layer))
    layers = [
        LayerStatus(layer.name, layer.display_path, layer.name in team.rosters)
        for layer in team.layers
    ]
    decisions = len(knowledge.decisions)
    return TeamStatus(agents, layers, decisions, knowledge.router.problems if agents else [])
