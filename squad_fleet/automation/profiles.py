"""How one agent of a squad works: what it is told, on which model, and what it may change."""

import re
from dataclasses import dataclass
from fnmatch import fnmatchcase

from squad_fleet.automation.knowledge import MEMORY, memory_of, skills_of
from squad_fleet.core.files import Files
from squad_fleet.core.templates import prompt
from squad_fleet.governance.definitions.model import Agent, Squad

_TIERS = {"default": None, "expensive": "opus", "cheap": "haiku"}
# Definitions name models as `claude-sonnet-4` or `claude-haiku-3.5`, which are not ids.
_FAMILY = re.compile(r"claude-(haiku|sonnet|opus)-(?:[34]|\d\.\d)")


@dataclass(frozen=True)
class AgentProfile:
    squad: Squad
    agent: Agent
    instructions: str
    """For the system prompt, after the sentence that names the agent."""
    model: str | None
    """None leaves it to the config."""
    effort: str | None

    def may_write(self, path: str) -> bool:
        """With no paths under `## Output`, anywhere. Its squad's memory is always open to it."""
        context = self.squad.context
        places = [*context.outputs, f"{MEMORY}/{self.squad.name}"] if context.outputs else ["*"]
        return not context.read_only and any(_is_within(path, place) for place in places)


def profile_of(
    files: Files, squads: list[Squad], squad: Squad, agent: Agent, model: str | None = None
) -> AgentProfile:
    """`model` is a routine's or a trigger's, and outranks the agent's."""
    wanted = squad.context.depends_on
    instructions = prompt(
        "automation",
        "agent",
        squad=squad,
        agent=agent,
        peers=[s for s in squads if s is not squad and {s.name, "*"}.intersection(wanted)],
        skills=skills_of(files, squad, agent),
        memory=memory_of(files, squad, agent),
    )
    chosen = _model(squad, (model or agent.model or "default").lower())
    return AgentProfile(squad, agent, instructions, chosen, agent.effort or squad.context.effort)


def _model(squad: Squad, name: str) -> str | None:
    model = squad.context.models.get(name) or _TIERS.get(name, name)
    family = _FAMILY.fullmatch(model or "")
    return family[1] if family else model


def _is_within(path: str, place: str) -> bool:
    """`{date}` and `<topic>` in a place stand for any text."""
    pattern = re.sub(r"\{[^{}]*\}|<[^<>]*>", "*", place).rstrip("/")
    return fnmatchcase(path, pattern) or fnmatchcase(path, f"{pattern}/*")
