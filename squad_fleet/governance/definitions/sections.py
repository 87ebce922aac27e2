"""The prose sections of SQUAD.md: goals, allocation, channel and the agents' context."""

import re
from collections.abc import Iterator

from squad_fleet.core.markdown import ListItem, Section, plain, words
from squad_fleet.governance.definitions.document import DefinitionFile
from squad_fleet.governance.definitions.model import AgentContext, Allocation, Goal
from squad_fleet.governance.definitions.values import Effort, Handles, Names, Text, Word

_SHOWN = ["Mission", "Output", "Dependencies", "Permissions", "Skills", "MCP Tools"]
_GOAL = re.compile(r"(?:\[([ xX]?)\]\s*)?(.*?)(?:\(progress:([^()]*)\))?", re.DOTALL | re.I)
_READ_ONLY = {"read only", "readonly", "plan"}


def read_goals(document: DefinitionFile) -> list[Goal]:
    goals = []
    for section in _below(document, "goals", "okrs"):
        finished = words(section.title) in {"done", "completed", "achieved"}
        for item in section.items:
            if item.depth == 1 and (found := _GOAL.fullmatch(plain(item.text))):
                done = finished or found[1] in {"x", "X"}
                goals.append(Goal(found[2].strip(), done, (found[3] or "").strip()))
        for table in section.tables:
            text = table.column("goal", "objective") or 0
            state = table.column("progress", "status")
            for row in table.rows:
                progress = "" if state is None else plain(row[state])
                done = finished or words(progress) in {"100", "done", "complete", "completed"}
                goals.append(Goal(plain(row[text]), done, progress))
    return [goal for goal in goals if goal.text]


def read_allocations(document: DefinitionFile) -> list[Allocation]:
    found = []
    for section in _below(document, "budget", "budget allocation"):
        for first, *others in (row for table in section.tables for row in table.rows):
            found.append(Allocation(plain(first), ", ".join(filter(None, map(plain, others)))))
        for item in section.items:
            priority, _, share = re.sub(r" [-–—] ", ":", plain(item.text), count=1).partition(":")
            found.append(Allocation(priority.strip(), share.strip()))
    return found


def read_channel(document: DefinitionFile) -> str | None:
    named = re.search(r"#[\w.-]*\w", document.text("slack channel"))
    return document.front["channel"].read(Text) or (named[0] if named else None)


def read_mission(document: DefinitionFile) -> str:
    title = next((section for section in document.body.children if section.level == 1), None)
    prose = document.text("mission") or (title.body if title else "")
    return document.front["mission"].read(Text) or plain(prose.partition("\n\n")[0])


def read_context(document: DefinitionFile) -> AgentContext:
    front, memory = document.front, document.front["context", "memory"]
    listed = [item.text for item in _items(document, "permissions")]
    permissions = [*listed, document.text("permissions"), front["behavior", "permissions"].data]
    return AgentContext(
        mcp=front["context", "mcp"].read(Names) or (),
        skills=front["context", "skills"].read(Names) or (),
        memory=(memory["load"] if isinstance(memory.data, dict) else memory).read(Names) or (),
        models=_models(document),
        effort=front["effort"].read(Effort),
        depends_on=front["depends_on"].read(Handles)
        or front["org", "depends_on"].read(Handles)
        or (),
        outputs=tuple(dict.fromkeys(_output_paths(document))),
        read_only=any(words(str(permission)) in _READ_ONLY for permission in permissions),
        sections={title: text for title in _SHOWN if (text := document.text(words(title)))},
    )


def _models(document: DefinitionFile) -> dict[str, str]:
    models: dict[str, str] = {}
    for route in [("model",), ("cost", "models"), ("context", "model")]:
        block = document.front[route]
        tiers = block.keys if isinstance(block.data, dict) else []
        named = {tier: block[tier] for tier in tiers} or {"default": block}
        models |= {tier: model for tier, value in named.items() if (model := value.read(Word))}
    return models


def _output_paths(document: DefinitionFile) -> Iterator[str]:
    """What stands in backticks, or starts an item or a cell and has a slash."""
    for section in _below(document, "output", "outputs"):
        cells = [cell for table in section.tables for row in table.rows for cell in row]
        paths = re.findall(r"`([^`\s]+)`", section.body)
        for text in [*(item.text for item in section.items), *cells]:
            paths += re.findall(r"^[\w.-]+/[^\s:,]*", text)
        yield from (path.removeprefix("./").lstrip("/") for path in paths)


def _below(document: DefinitionFile, *titles: str) -> list[Section]:
    return [below for section in document.sections(*titles) for below in section.walk()]


def _items(document: DefinitionFile, title: str) -> list[ListItem]:
    return [item for section in _below(document, title) for item in section.items]
