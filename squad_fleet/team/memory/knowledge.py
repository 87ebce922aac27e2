"""All that a team knows: its own files, and the merged runs that are not folded into them yet."""

from functools import cached_property

from squad_fleet.team.members import Member, Seat, key
from squad_fleet.team.memory.decisions import read_decisions
from squad_fleet.team.memory.entries import Entry
from squad_fleet.team.memory.learnings import Learning, read_runs
from squad_fleet.team.routing import Router
from squad_fleet.team.team import Team

# Whose knowledge each role of the pipeline draws on. The first also keeps what it learns.
PIPELINE_SEATS = {
    "productowner": (Seat.LEAD, Seat.SCRIBE),
    "architect": (Seat.LEAD, Seat.BACKEND, Seat.FRONTEND),
    "developer": (Seat.BACKEND, Seat.FRONTEND),
    "tester": (Seat.TESTER,),
    "reviewer": (Seat.LEAD, Seat.TESTER, Seat.BACKEND, Seat.FRONTEND),
    "peerreviewer": (Seat.LEAD, Seat.TESTER, Seat.BACKEND, Seat.FRONTEND),
    "docwriter": (Seat.SCRIBE,),
}
_GENERALISTS = {"developer", "reviewer", "peerreviewer", ""}


class Knowledge:
    def __init__(self, team: Team) -> None:
        self.team = team
        self.router = Router(team)

    @cached_property
    def runs(self) -> dict[str, list[Learning]]:
        return read_runs(self.team.project)

    @cached_property
    def decisions(self) -> list[Entry]:
        recorded = [entry for layer in self.team.layers for entry in read_decisions(layer)]
        return recorded + [one.entry for one, _ in self._unfolded if self.is_decision(one)]

    def history(self, member: Member) -> list[Entry]:
        """The project's entries, oldest first, then the global ones."""
        merged = [one.entry for one, keeper in self._unfolded if keeper == member]
        return sorted(self.team.history(member) + merged, key=lambda e: e.layer != "project")

    def advisers(self, role: str) -> list[Member]:
        """The members whose knowledge a role of the pipeline draws on."""
        return list(filter(None, map(self.team.seated, PIPELINE_SEATS.get(key(role), ()))))

    def is_decision(self, learning: Learning) -> bool:
        """The Scribe never decides, so what it marks as a decision is only a note."""
        speaker = self.team.named(learning.role)
        return learning.is_decision and not (speaker and speaker.seat is Seat.SCRIBE)

    def keeper(self, learning: Learning) -> Member:
        """In whose history it belongs. What a generalist learned goes by its subject."""
        named = self.team.named(learning.role)
        speaker = [named] if named and key(learning.role) in named.names else []
        usual = [*self.advisers(learning.role), *filter(None, [named])]
        is_general = key(learning.role) in _GENERALISTS or not usual
        by_subject = self.router.matching(learning.text) if is_general and not speaker else []
        return [*speaker, *by_subject, *usual, self.team.lead][0]

    @cached_property
    def _unfolded(self) -> list[tuple[Learning, Member]]:
        runs = self.runs.values() if self.team.members else ()
        return [(one, self.keeper(one)) for run in runs for one in run]
