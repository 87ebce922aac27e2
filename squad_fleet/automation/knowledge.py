"""The memory and skill files that an agent is given, within a bound."""

from fnmatch import fnmatchcase

from squad_fleet.core.errors import BadInput
from squad_fleet.core.files import Files, read_text
from squad_fleet.core.text import head_and_tail
from squad_fleet.governance.definitions.model import Agent, Squad

MEMORY = ".agents/memory"
_SKILL_FOLDERS = [".agents/skills", ".claude/skills", ".squad/skills"]
_MOST_OF_ONE = 12_000
_MOST_FILES = 50
_MOST_IN_ALL = 48_000


def memory_of(files: Files, squad: Squad, agent: Agent) -> dict[str, str]:
    """The agent's own first, then what `memory.load` names, in that order."""
    stored = files.paths(MEMORY)
    wanted = []
    for entry in [f"{squad.name}/{agent.name}", *squad.context.memory]:
        place = f"{MEMORY}/{entry.removeprefix(MEMORY).strip('/')}"
        patterns = [place, f"{place}.*", f"{place}/*"]
        wanted += [path for path in stored if any(fnmatchcase(path, p) for p in patterns)]
    return _bounded(files, wanted)


def skills_of(files: Files, squad: Squad, agent: Agent) -> dict[str, str]:
    stored = {path.lower(): path for folder in _SKILL_FOLDERS for path in files.paths(folder)}
    wanted = []
    for name in (*agent.skills, *squad.context.skills):
        places = (
            f"{at}/{name.lower()}{end}" for at in _SKILL_FOLDERS for end in ("/skill.md", ".md")
        )
        wanted += [stored[place] for place in places if place in stored][:1]
    return _bounded(files, wanted)


def _bounded(files: Files, paths: list[str]) -> dict[str, str]:
    texts: dict[str, str] = {}
    paths = list(dict.fromkeys(paths))
    for path in paths:
        if len(texts) == _MOST_FILES or sum(map(len, texts.values())) > _MOST_IN_ALL:
            texts[path] = f"[This file and {len(paths) - len(texts) - 1} more are left out.]"
            break
        try:
            texts[path] = head_and_tail(read_text(files, path) or "", _MOST_OF_ONE)
        except BadInput as error:
            texts[path] = f"[{error}]"
    return texts
