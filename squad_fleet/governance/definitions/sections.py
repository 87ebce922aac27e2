"""The prose sections of SQUAD.md: goals, allocation, channel and the agents' context."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

from squad_fleet.core.markdown import ListItem, MarkdownTable, Section, plain, words
from squad_fleet.governance.definitions.document import DefinitionFile, DefinitionProblems
from squad_fleet.governance.definitions.model import Agent, AgentContext, Allocation, Goal
from squad_fleet.governance.definitions.schedules import optional_schedule
from squad_fleet.governance.definitions.values import (
    Cron,
    Duration,
    Effort,
    Handles,
    Names,
    Text,
    Word,
    is_active,
    normalise_name,
)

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


# SEAM: A squad's agents: the rows of its tables, joined with the files beside it.
_LISTS_AGENTS = re.compile("agent|orchestrator|evaluator|builder|priority")
_BULLET = re.compile(r"(?:\*\*|`)+([\w .-]+?):?(?:\*\*|`)+\W*(.*)", re.DOTALL)


def listed_agents(document: DefinitionFile) -> dict[str, Agent]:
    agents: dict[str, Agent] = {}
    for section in document.body.walk():
        if section.level > 1 and _LISTS_AGENTS.search(words(section.title)):
            for agent in _agents_in(section, document.report):
                agents.setdefault(agent.name, agent)
    return agents


def with_file(agent: Agent, document: DefinitionFile) -> Agent:
    """An agent's own file says how it works; its row says what it is for."""
    front = document.front
    return replace(
        agent,
        role=agent.role or front["role"].read(Text) or "",
        instructions=document.body.text,
        model=front["model"].read(Word) or agent.model,
        effort=front["effort"].read(Effort) or agent.effort,
        skills=front["skills"].read(Names) or (),
        schedule=agent.schedule or front["schedule"].read(Cron),
        cooldown=front["cooldown"].read(Duration) or agent.cooldown,
        active=agent.active and is_active(front["status"].read(Word)),
    )


def _agents_in(section: Section, report: DefinitionProblems) -> Iterator[Agent]:
    for below in section.walk():
        for table in below.tables:
            yield from _rows(table, report)
    if words(section.title) == "agents" and not section.tables:
        for item in section.items:
            if item.depth == 1 and (found := _BULLET.fullmatch(item.text)):
                yield Agent(normalise_name(found[1]), item.line, plain(found[2]))


def _rows(table: MarkdownTable, report: DefinitionProblems) -> Iterator[Agent]:
    for row, line in zip(table.rows, table.row_lines, strict=True):
        cells = {words(plain(name)): cell for name, cell in zip(table.header, row, strict=True)}
        shown = {name: plain(cell) for name, cell in cells.items()}
        if name := normalise_name(shown.get("agent", "")).removesuffix(".md"):
            effort = shown.get("effort", "").lower()
            yield Agent(
                name,
                line,
                role=": ".join(filter(None, [shown.get("role"), shown.get("purpose")])),
                model=shown.get("model", "").lower().strip("-–—") or None,
                effort=effort if effort in {"low", "medium", "high"} else None,
                schedule=_schedule(cells, line, report),
                active=is_active(shown.get("status")),
            )


def _schedule(cells: dict[str, str], line: int, report: DefinitionProblems) -> str | None:
    def cron(column: str) -> str | None:
        # As Markdown, the stars of a cron expression would be taken for emphasis.
        cell = cells.get(column, "").replace("\\*", "*").strip('`"')
        return optional_schedule(cell if cell.count("*") and cell[:2] != "**" else plain(cell))

    try:
        if schedule := cron("schedule"):
            return schedule
    except ValueError as error:
        report.add(line, str(error))
    with suppress(ValueError):  # this column is free text, such as "after each release"
        return cron("trigger")
    return None
