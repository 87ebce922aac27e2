"""A team: the project's layer merged over the global one. Files are read only when asked for."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

from squad_fleet.core.errors import BadInput
from squad_fleet.core.markdown import words
from squad_fleet.team.charters import Charter, parse_charter
from squad_fleet.team.layers import BUILT_IN, TeamLayer
from squad_fleet.team.members import TeamMember, TeamPosition, name_key, position_of
from squad_fleet.team.memory.entries import MemoryEntry, read_history
from squad_fleet.team.roster import read_roster

NO_TEAM = "There is no team yet. Make one with `squad init`, or `squad init --global`."
NO_MEMBERS = "The roster lists no members. Add them to team.md, under `## Members`."


class Team:
    def __init__(self, project: TeamLayer, user: TeamLayer) -> None:
        self.project = project
        self.layers = (project, user)

    @cached_property
    def rosters(self) -> dict[str, list[TeamMember]]:
        """For each layer that has a team."""
        found = {layer.name: read_roster(layer) for layer in self.layers}
        return {name: roster for name, roster in found.items() if roster is not None}

    @cached_property
    def members(self) -> list[TeamMember]:
        """The project's first. Its line about a member replaces the global one."""
        merged: list[TeamMember] = []
        for roster in self.rosters.values():
            taken = {
                name
                for member in merged
                for name in (name_key(member.name), name_key(member.folder))
            }
            merged += [m for m in roster if not {name_key(m.name), name_key(m.folder)} & taken]
        return [self._with_role(member) for member in merged if member.is_active]

    def require_members(self) -> None:
        if not self.members:
            raise BadInput(NO_MEMBERS if self.rosters else NO_TEAM)

    def named(self, name: str) -> TeamMember | None:
        """By name, folder or alias; else by role, by seat, or by one word of a longer name."""
        return self._by_name.get(name_key(name))

    def seated(self, seat: TeamPosition) -> TeamMember | None:
        fitting = [member for member in self.members if member.seat is seat]
        exact = (m for m in fitting if position_of(m.name) is seat and m.layer == fitting[0].layer)
        return next(exact, fitting[0]) if fitting else None

    @property
    def lead(self) -> TeamMember:
        return self.seated(TeamPosition.LEAD) or self.members[0]

    def in_order(self, members: Sequence[TeamMember]) -> list[TeamMember]:
        """Lead, Backend, Frontend, Tester, Scribe, then the others as the roster lists them."""
        everyone = dict.fromkeys([*map(self.seated, TeamPosition), *self.members])
        return [member for member in everyone if member and member in members]

    def charter(self, member: TeamMember) -> Charter:
        """The global one, so that a persona is the same in every project; else the project's."""
        path = f"agents/{member.folder}/charter.md"
        texts = (layer.read(path) for layer in (*reversed(self.layers), BUILT_IN))
        return parse_charter(
            next((text for text in texts if text and text.strip()), ""), member.name
        )

    def history(self, member: TeamMember) -> list[MemoryEntry]:
        """The project's entries, then the global ones."""
        texts = {layer.name: layer.read(history_path(member)) or "" for layer in self.layers}
        return [entry for name, text in texts.items() for entry in read_history(text, name)]

    @cached_property
    def _by_name(self) -> dict[str, TeamMember]:
        seated = [(seat, member) for seat in TeamPosition if (member := self.seated(seat))]
        names = [
            *((name, member) for member in self.members for name in member.names),
            *((member.role, member) for member in self.members),
            *((name, member) for seat, member in seated for name in (seat.name, seat.role)),
        ]
        parts = [
            (word, m) for m in self.members for word in {*words(f"{m.name} {m.alias}").split()}
        ]
        said = [word for word, _ in parts]
        names += [(word, member) for word, member in parts if said.count(word) == 1]
        return {name_key(name): member for name, member in reversed(names) if name_key(name)}

    def _with_role(self, member: TeamMember) -> TeamMember:
        return (
            member
            if member.role
            else replace(member, role=self.charter(member).role or member.name)
        )


def history_path(member: TeamMember) -> str:
    return f"agents/{member.folder}/history.md"
