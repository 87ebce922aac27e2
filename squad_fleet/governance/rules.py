"""The squads of a project, once it is certain that all their limits and policies were read."""

from dataclasses import dataclass, field, replace

from squad_fleet.core.errors import BadInput
from squad_fleet.core.text import suggestion
from squad_fleet.governance.definitions.model import Squad
from squad_fleet.governance.definitions.reader import SQUADS_FOLDER
from squad_fleet.governance.definitions.values import normalise_name
from squad_fleet.governance.settings import GovernanceSettings


@dataclass(frozen=True)
class Rules:
    """The squads on the default branch and their drafts in the working tree.

    A draft adds its limits and its policy to those of the default branch, and lifts none.
    """

    squads: list[Squad]
    """As the default branch has them. Only these start work without a person."""
    settings: GovernanceSettings
    drafts: list[Squad] = field(default_factory=list)
    """New or edited in the working tree."""

    def __post_init__(self) -> None:
        require_valid(self.drafts, "mended")
        require_valid(self.squads, "mended and committed")

    @property
    def all(self) -> list[Squad]:
        """Every definition, so a squad with a draft appears twice."""
        return [*self.squads, *self.drafts]

    @property
    def latest(self) -> list[Squad]:
        """One definition of each squad, for the commands that a person types."""
        squads = {squad.name: squad for squad in self.squads}
        drafts = {draft.name: _restricted(draft, squads.get(draft.name)) for draft in self.drafts}
        return list((squads | drafts).values())

    def is_new(self, name: str | None) -> bool:
        """Check whether the default branch lacks this squad."""
        return all(squad.name != name for squad in self.squads)

    def governing(self, owner: str | None) -> list[Squad]:
        """Return the definitions that bind the work of the squad `owner`, or of no squad."""
        if not owner:
            return self._named(self.settings.squad) if self.settings.squad else self.all
        named = self._named(owner)
        if self.is_new(named[0].name):  # or writing a new squad would be a way round the limits
            return named + [squad for squad in self.governing(None) if squad in self.squads]
        return named

    def _named(self, name: str) -> list[Squad]:
        if found := [squad for squad in self.all if squad.name == normalise_name(name)]:
            return found
        hint = suggestion(name, (squad.name for squad in self.all))
        hint = hint or f" Write {SQUADS_FOLDER}/{normalise_name(name)}/SQUAD.md."
        raise BadInput(f"There is no squad {name}.{hint}")


def require_valid(squads: list[Squad], remedy: str) -> None:
    """Raise BadInput for the first problem that may hide a limit or a policy."""
    for problem in (problem for squad in squads for problem in squad.problems):
        if problem.stops_runs:
            raise BadInput(f"{problem} Nothing runs until that is {remedy}.")


def _restricted(draft: Squad, committed: Squad | None) -> Squad:
    """Keep the committed squad's outputs, read-only mode and cooldown in force for its draft."""
    if not committed:
        return draft
    context = replace(
        draft.context,
        outputs=committed.context.outputs or draft.context.outputs,
        read_only=committed.context.read_only or draft.context.read_only,
    )
    return replace(draft, context=context, cooldown=max(draft.cooldown, committed.cooldown))
