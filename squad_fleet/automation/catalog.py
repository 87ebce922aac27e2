"""The routines and triggers that the squads define, which together are called automations."""

from dataclasses import dataclass
from datetime import UTC, datetime
from hashlib import sha256

from cronsim import CronSim

from squad_fleet.core.errors import BadInput
from squad_fleet.core.text import slug, suggestion
from squad_fleet.governance.definitions.automations import Condition, Routine, Trigger
from squad_fleet.governance.definitions.model import Agent, Squad
from squad_fleet.governance.definitions.values import normalise_name


@dataclass(frozen=True)
class SquadAutomation:
    """A routine or a trigger, together with its squad."""

    squad: Squad
    definition: Trigger | Routine

    @property
    def kind(self) -> str:
        """Either `routine` or `trigger`."""
        return "trigger" if isinstance(self.definition, Trigger) else "routine"

    @property
    def name(self) -> str:
        """The full name, `squad/name`."""
        return f"{self.squad.name}/{self.definition.name}"

    @property
    def key(self) -> str:
        """An identifier that is fit for a path and a ref, whatever the name."""
        digest = sha256(f"{self.kind} {self.name}".encode(errors="replace")).hexdigest()
        return f"{slug(self.name) or self.kind}-{digest[:8]}"

    @property
    def condition(self) -> Condition:
        """What makes it fire. A routine's schedule is a `cron` condition."""
        if isinstance(self.definition, Trigger):
            return self.definition.condition
        return Condition("cron", self.definition.schedule)

    @property
    def context(self) -> dict[str, object]:
        """The values that a trigger passes to its agents."""
        return self.definition.context if isinstance(self.definition, Trigger) else {}

    @property
    def agents(self) -> list[Agent]:
        """The agents that it runs, in order, without those that are paused."""
        named = (self.squad.agents[name] for name in self.definition.agents)
        return [agent for agent in named if agent.active]

    @property
    def enabled(self) -> bool:
        """Whether it, its squad and at least one of its agents are turned on."""
        return self.definition.enabled and self.squad.active and bool(self.agents)

    def scheduled_after(self, moment: datetime) -> datetime | None:
        """Return the first scheduled time after `moment`, or None if there is no schedule."""
        if self.condition.kind != "cron":
            return None
        return next(CronSim(self.condition.text, moment.astimezone(UTC)), None)


def automations_of(squads: list[Squad]) -> list[SquadAutomation]:
    """List the squads' triggers and routines, in the order in which they fire."""
    triggers = [SquadAutomation(squad, trigger) for squad in squads for trigger in squad.triggers]
    routines = [SquadAutomation(squad, routine) for squad in squads for routine in squad.routines]
    return sorted(triggers + routines, key=lambda automation: automation.definition.priority)


def automation_named(automations: list[SquadAutomation], kind: str, name: str) -> SquadAutomation:
    """Find a routine or trigger by `name` or `squad/name`, or raise BadInput."""
    known = [automation for automation in automations if automation.kind == kind]
    found = [each for each in known if normalise_name(name) in {each.name, each.definition.name}]
    if len(found) > 1:
        choices = " or ".join(automation.name for automation in found)
        raise BadInput(f"Several squads have a {kind} {name}. Say {choices}.")
    if not found:
        hint = suggestion(name, (automation.definition.name for automation in known))
        hint = hint or f" See `squad {kind} list`."
        raise BadInput(f"There is no {kind} {name}.{hint}")
    return found[0]
