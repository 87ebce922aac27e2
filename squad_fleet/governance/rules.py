"""The squads of a project, once it is certain that all their limits and policies were read."""

from dataclasses import dataclass
from typing import Self

from squad_fleet.core.errors import BadInput
from squad_fleet.core.files import Files
from squad_fleet.core.text import suggestion
from squad_fleet.governance.definitions.model import Squad
from squad_fleet.governance.definitions.reader import FOLDER, read_squads
from squad_fleet.governance.definitions.values import handle
from squad_fleet.governance.settings import GovernanceSettings


@dataclass(frozen=True)
class Rules:
    squads: list[Squad]
    settings: GovernanceSettings

    @classmethod
    def read(cls, files: Files, settings: GovernanceSettings) -> Self:
        squads = read_squads(files)
        for problem in (problem for squad in squads for problem in squad.problems):
            if problem.stops_runs:
                raise BadInput(f"{problem} Nothing runs until that is mended and committed.")
        return cls(squads, settings)

    def squad(self, name: str) -> Squad:
        known = {squad.name: squad for squad in self.squads}
        if handle(name) not in known:
            hint = suggestion(name, known) or f" Commit {FOLDER}/{handle(name)}/SQUAD.md."
            raise BadInput(f"There is no squad {name} on the default branch.{hint}")
        return known[handle(name)]

    def governing(self, owner: str | None) -> list[Squad]:
        """The squads whose limits and policies bind the work of `owner`, or of no squad."""
        name = owner or self.settings.squad
        return [self.squad(name)] if name else self.squads
