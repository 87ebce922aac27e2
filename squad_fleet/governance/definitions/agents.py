"""A squad's agents: the rows of its tables, joined with the files beside it."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

from squad_fleet.core.markdown import MarkdownTable, Section, plain, words
from squad_fleet.governance.definitions.document import DefinitionFile
from squad_fleet.governance.definitions.model import Agent
from squad_fleet.governance.definitions.problems import DefinitionProblems
from squad_fleet.governance.definitions.schedules import optional_schedule
from squad_fleet.governance.definitions.values import (
    Cron,
    Duration,
    Effort,
    Names,
    Text,
    Word,
    is_active,
    normalise_name,
)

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
