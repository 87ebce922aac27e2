"""A squad's limits on spend."""

import re
from dataclasses import dataclass
from datetime import timedelta

from pydantic import AliasChoices, Field

from squad_fleet.governance.definitions.automations import Routine, Trigger
from squad_fleet.governance.definitions.document import DefinitionFile, DefinitionProblem
from squad_fleet.governance.definitions.policy import Policy
from squad_fleet.governance.definitions.values import Dollars, StrictYaml

# A line or a row such as `- **Daily limit:** $30` or `| Weekly | 150 USD |`.
_IN_WORDS = re.compile(
    r"^[-*+| ]{0,9}(?:total |max(?:imum)? )?(daily|weekly|monthly|per[ _-]run)"
    r"(?: (?:limit|budget|cap|spend|total)){0,2}[*: |=–—-]{1,80}\$? ?"
    r"(\d{1,3}(?:,\d{3}){1,2}|\d{1,9}(?:\.\d+)?)(?![\d,.]*\d| ?[%k]| (?!usd|dollars|per)[a-z])",
    re.IGNORECASE | re.MULTILINE,
)


class SpendLimits(StrictYaml):
    daily: Dollars = Field(None, validation_alias=AliasChoices("daily", "daily_usd"))
    weekly: Dollars = Field(None, validation_alias=AliasChoices("weekly", "weekly_usd"))
    monthly: Dollars = Field(None, validation_alias=AliasChoices("monthly", "monthly_usd"))
    per_run: Dollars = Field(
        None,
        validation_alias=AliasChoices("per_run", "per_run_usd", "perexecution", "per_execution"),
    )

    @property
    def by_period(self) -> dict[str, float]:
        return self.model_dump(exclude={"per_run"}, exclude_none=True)


def read_limits(document: DefinitionFile) -> SpendLimits:
    """Each dialect has its own place for them. Of two values for one limit, the lower holds."""
    places = [document.front["context", "budget"], document.front["cost", "budget"]]
    lowest: dict[str, float] = {}
    for block in [*places, *document.blocks("budget", stops_runs=True)]:
        if limits := block.read(SpendLimits, stops_runs=True):
            for name, amount in limits.model_dump(exclude_none=True).items():
                lowest[name] = min(amount, lowest.get(name, amount))
    for period, typed in _IN_WORDS.findall(document.text("budget", "limits", "budget limits")):
        name, amount = re.sub(r"[ -]", "_", period.lower()), float(typed.replace(",", ""))
        lowest[name] = min(amount, lowest.get(name, amount))
    return SpendLimits.model_validate(lowest)


# SEAM: A squad, as its files define it.
@dataclass(frozen=True)
class Agent:
    name: str
    line: int
    """In SQUAD.md; 1 for an agent that only has its own file."""
    role: str = ""
    instructions: str = ""
    model: str | None = None
    """A model, or a tier of the squad: `default`, `expensive` or `cheap`."""
    effort: str | None = None
    skills: tuple[str, ...] = ()
    schedule: str | None = None
    cooldown: timedelta = timedelta(0)
    active: bool = True


@dataclass(frozen=True)
class Goal:
    text: str
    done: bool = False
    progress: str = ""


@dataclass(frozen=True)
class Allocation:
    """A row under `## Budget`."""

    priority: str
    share: str


@dataclass(frozen=True)
class AgentContext:
    """What shapes the runs of the squad's agents."""

    mcp: tuple[str, ...]
    skills: tuple[str, ...]
    memory: tuple[str, ...]
    models: dict[str, str]
    """By tier."""
    effort: str | None
    depends_on: tuple[str, ...]
    outputs: tuple[str, ...]
    read_only: bool
    sections: dict[str, str]
    """The text of the sections that the model is shown, by title."""


@dataclass(frozen=True)
class Squad:
    name: str
    """Its folder's name, which is how commands address it."""
    path: str
    mission: str
    active: bool
    lead: str | None
    channel: str | None
    context: AgentContext
    limits: SpendLimits
    allocations: list[Allocation]
    policy: Policy | None
    agents: dict[str, Agent]
    goals: list[Goal]
    triggers: list[Trigger]
    routines: list[Routine]
    """Those under `## Routines`, and one for each schedule of the squad or of an agent."""
    cooldown: timedelta
    """The least time between two automatic runs of one agent."""
    problems: list[DefinitionProblem]
