"""How one agent of a squad works: what it is told, on which model, and what it may change."""

import logging
import re
from dataclasses import dataclass
from fnmatch import fnmatchcase

from squad_fleet.core.errors import BadInput
from squad_fleet.core.files import Files, read_text
from squad_fleet.core.templates import prompt
from squad_fleet.core.text import head_and_tail
from squad_fleet.governance.definitions.model import Agent, Squad

MEMORY = ".agents/memory"
_SKILL_FOLDERS = [".agents/skills", ".claude/skills", ".squad/skills"]
_MAX_FILE_CHARACTERS = 12_000
_MAX_FILES = 50
_MAX_TOTAL_CHARACTERS = 48_000
_TIERS = {"default": None, "expensive": "opus", "cheap": "haiku"}
# Definitions name models as `claude-sonnet-4` or `claude-haiku-3.5`, which are not ids.
_FAMILY = re.compile(r"claude-(haiku|sonnet|opus)-(?:[34]|\d\.\d)")
_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class AgentProfile:
    """An agent's definition, resolved into what a run needs."""

    squad: Squad
    agent: Agent
    instructions: str
    """For the system prompt, after the sentence that names the agent."""
    model: str | None
    """None leaves it to the config."""
    effort: str | None

    def may_write(self, path: str) -> bool:
        """Tell whether the agent's change to a path is kept.

        With no paths under `## Output`, any is. Its squad's memory is always open to it.
        """
        context = self.squad.context
        places = [*context.outputs, f"{MEMORY}/{self.squad.name}"] if context.outputs else ["*"]
        return not context.read_only and any(_is_within(path, place) for place in places)


def profile_of(
    files: Files, squads: list[Squad], squad: Squad, agent: Agent, model: str | None = None
) -> AgentProfile:
    """Build an agent's profile, with its skills and memory from `files`.

    `model` is a routine's or a trigger's, and outranks the agent's.
    """
    wanted = squad.context.depends_on
    instructions = prompt(
        "automation",
        "agent",
        squad=squad,
        agent=agent,
        peers=[s for s in squads if s is not squad and {s.name, "*"}.intersection(wanted)],
        skills=_skill_files(files, squad, agent),
        memory=_memory_files(files, squad, agent),
    )
    chosen = _model(squad, (model or agent.model or "default").lower())
    return AgentProfile(squad, agent, instructions, chosen, agent.effort or squad.context.effort)


def _model(squad: Squad, name: str) -> str | None:
    model = squad.context.models.get(name) or _TIERS.get(name, name)
    family = _FAMILY.fullmatch(model or "")
    return family[1] if family else model


def _is_within(path: str, place: str) -> bool:
    """Match a path to a place, in which `{date}` and `<topic>` stand for any text."""
    pattern = re.sub(r"\{[^{}]*\}|<[^<>]*>", "*", place).rstrip("/")
    return fnmatchcase(path, pattern) or fnmatchcase(path, f"{pattern}/*")


def _memory_files(files: Files, squad: Squad, agent: Agent) -> dict[str, str]:
    """Read the agent's own memory, then what `memory.load` names, in that order."""
    stored = files.paths(MEMORY)
    wanted = []
    for entry in [f"{squad.name}/{agent.name}", *squad.context.memory]:
        place = f"{MEMORY}/{entry.removeprefix(MEMORY).strip('/')}"
        patterns = [place, f"{place}.*", f"{place}/*"]
        wanted += [path for path in stored if any(fnmatchcase(path, p) for p in patterns)]
    return _read_within_limits(files, wanted)


def _skill_files(files: Files, squad: Squad, agent: Agent) -> dict[str, str]:
    stored = {path.lower(): path for folder in _SKILL_FOLDERS for path in files.paths(folder)}
    wanted = []
    for name in (*agent.skills, *squad.context.skills):
        places = (
            f"{at}/{name.lower()}{end}" for at in _SKILL_FOLDERS for end in ("/skill.md", ".md")
        )
        wanted += [stored[place] for place in places if place in stored][:1]
    return _read_within_limits(files, wanted)


def _read_within_limits(files: Files, paths: list[str]) -> dict[str, str]:
    texts: dict[str, str] = {}
    paths = list(dict.fromkeys(paths))
    for path in paths:
        if len(texts) == _MAX_FILES or sum(map(len, texts.values())) > _MAX_TOTAL_CHARACTERS:
            texts[path] = f"[This file and {len(paths) - len(texts) - 1} more are left out.]"
            break
        try:
            texts[path] = head_and_tail(read_text(files, path) or "", _MAX_FILE_CHARACTERS)
        except BadInput as error:
            _log.debug("The agent gets the error in place of a file: %s", error)
            texts[path] = f"[{error}]"
    return texts
