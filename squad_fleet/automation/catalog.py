"""A routine or a trigger, together with its squad."""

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
    squad: Squad
    definition: Trigger | Routine

    @property
    def kind(self) -> str:
        return "trigger" if isinstance(self.definition, Trigger) else "routine"

    @property
    def name(self) -> str:
        return f"{self.squad.name}/{self.definition.name}"

    @property
    def key(self) -> str:
        """Fit for a path and a ref, whatever the name."""
        digest = sha256(f"{self.kind} {self.name}".encode(errors="replace")).hexdigest()
        return f"{slug(self.name) or self.kind}-{digest[:8]}"

    @property
    def condition(self) -> Condition:
        it = self.definition
        return it.condition if isinstance(it, Trigger) else Condition("cron", it.schedule)

    @property
    def context(self) -> dict[str, object]:
        return self.definition.context if isinstance(self.definition, Trigger) else {}

    @property
    def agents(self) -> list[Agent]:
        """Those that are not paused, in order."""
        named = (self.squad.agents[name] for name in self.definition.agents)
        return [agent for agent in named if agent.active]

    @property
    def enabled(self) -> bool:
        return self.definition.enabled and self.squad.active and bool(self.agents)

    def scheduled_after(self, moment: datetime) -> datetime | None:
        if self.condition.kind != "cron":
            return None
        return next(CronSim(self.condition.text, moment.astimezone(UTC)), None)


def automations_of(squads: list[Squad]) -> list[SquadAutomation]:
    """In the order in which they fire."""
    triggers = [SquadAutomation(squad, trigger) for squad in squads for trigger in squad.triggers]
    routines = [SquadAutomation(squad, routine) for squad in squads for routine in squad.routines]
    return sorted(triggers + routines, key=lambda job: job.definition.priority)


def automation_named(jobs: list[SquadAutomation], kind: str, name: str) -> SquadAutomation:
    """From `name` or `squad/name`."""
    known = [job for job in jobs if job.kind == kind]
    found = [job for job in known if normalise_name(name) in {job.name, job.definition.name}]
    if len(found) > 1:
        choices = " or ".join(job.name for job in found)
        raise BadInput(f"Several squads have a {kind} {name}. Say {choices}.")
    if not found:
        hint = suggestion(name, (job.definition.name for job in known))
        hint = hint or f" See `squad {kind} list`."
        raise BadInput(f"There is no {kind} {name}.{hint}")
    return found[0]
