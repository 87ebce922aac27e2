"""Reads an agent's `charter.md`. Its whole text goes to the model; only two facts are taken."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from squad_fleet.core.errors import BadInput
from squad_fleet.core.markdown import parse, plain, words
from squad_fleet.team.layers import BUILT_IN, TeamLayer
from squad_fleet.team.memory.entries import MemoryEntry, read_history
from squad_fleet.team.roster import TeamMember, TeamPosition, name_key, position_of, read_roster


@dataclass(frozen=True)
class Charter:
    text: str
    role: str
    model: str | None
    """None unless it prefers a Claude model."""


def parse_charter(text: str, name: str) -> Charter:
    document = parse(text)
    title = next((section.title for section in document.walk() if section.level == 1), "")
    parts = re.split(" [—–-] ", " ".join(title.split()))
    halves = [half for half in parts if words(half) != "charter"]
    others = [half for half in halves if words(half) != words(name)]
    role = _field(text, "role") or next(iter(others or halves), "")
    model = document.find("Model")
    return Charter(text.strip(), role, _model(_field(model.text if model else "", "preferred")))


def _field(text: str, name: str) -> str:
    found = re.search(rf"^[-*+ \t]*{name}\**:\**(.+)", text, re.IGNORECASE | re.MULTILINE)
    return plain(found[1].strip()) if found else ""


def _model(preferred: str) -> str | None:
    """An API id is kept. Copilot's spelling, `claude-opus-4.6`, names only the family here."""
    if re.fullmatch(r"claude-[a-z]+(?:-\d+)+", preferred):
        return preferred
    family = re.match(r"(?:claude[- ])?(opus|sonnet|haiku)\b", preferred.lower())
    return family[1] if family else None


# SEAM: A team: the project's layer merged over the global one. Files are read only when asked
# SEAM: for.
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


# SEAM: The files of a new team.
def starter_files(layer: TeamLayer) -> dict[str, str]:
    """What the layer lacks, by path within `layer.files`. Another tool's team gets nothing."""
    five = [seat.stand_in for seat in TeamPosition]
    listed = {member.folder for member in read_roster(layer) or []}
    if not listed <= {member.folder for member in five}:
        return {}
    # The roster comes last: until it is written, a rerun still means to set up all five.
    is_settled = layer.read("team.md") is not None
    files = {"decisions.md": "# Decisions\n"} if layer.name == "project" else {}
    for member in (member for member in five if member.folder in listed or not is_settled):
        charter = f"agents/{member.folder}/charter.md"
        files[charter] = BUILT_IN.read(charter) or ""
        files[history_path(member)] = f"# {member.role} — History\n"
    files |= {name: BUILT_IN.read(name) or "" for name in ("routing.md", "team.md")}
    return {layer.prefix + path: text for path, text in files.items() if layer.read(path) is None}
