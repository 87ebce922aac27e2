"""Reads routing rules: tables, a section for each agent, `topic → agent` bullets, and JSON."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from pydantic import Field, RootModel

from squad_fleet.core.data import Shared, validate
from squad_fleet.core.markdown import Section, Table, parse, plain, words
from squad_fleet.core.parsers import parse_json
from squad_fleet.team.layers import Layer
from squad_fleet.team.members import Member

Named = Callable[[str], Member | None]

_JSON_TABLE = "routing-table.json"
_AGENT_HEADER = re.compile(r"\b(?:route[sd]? to|agents?|primary|assigned|owner|who|lead|member)\b")
_EXAMPLES_HEADER = re.compile(r"\b(?:examples?|keywords?|triggers?|signals?|topics?|patterns?)\b")
_CATCH_ALL = re.compile(r"\b(?:catch all|fallback|default)\b")
_PATH = re.compile(r"`([^`\s]+[/*][^`\s]*|\*[^`\s]+)`|(?<!\S)([\w.-]+/(?:[\w.*-]+/)*\**)(?=,|\s|$)")
_BETWEEN_NAMES = re.compile(r"[,+/&;→—–]|->|\s(?:and|or|then|-)\s")
_BETWEEN_TOPICS = re.compile(r"[,;/&():?—–\n]|\s(?:and|or|vs)\s")


@dataclass(frozen=True)
class Rule:
    """One topic: a row or a bullet."""

    members: tuple[Member, ...]
    phrases: tuple[str, ...] = ()
    paths: tuple[str, ...] = ()
    is_catch_all: bool = False
    is_strict: bool = False
    """Only a whole phrase matches, never one word of it."""


class _JsonRule(Shared):
    work_type: str = Field(alias="workType")
    route_to: str | list[str] = Field(alias="routeTo")
    examples: list[str] = Field(default_factory=list)


class _JsonRules(RootModel[list[_JsonRule]]):
    pass


def read_rules(layer: Layer, named: Named) -> list[Rule]:
    """In the file's order. A rule that names nobody on the team is left out."""
    sections = parse(layer.read("routing.md") or "").walk()
    rules = [rule for section in sections for rule in _in_section(section, named)]
    if (text := layer.read(_JSON_TABLE)) is not None:
        name = layer.shown + _JSON_TABLE
        for row in validate(_JsonRules, parse_json(text, name), name).root:
            agents = row.route_to if isinstance(row.route_to, str) else ",".join(row.route_to)
            rules.append(_rule(_members(agents, named), [row.work_type, *row.examples]))
    return [rule for rule in rules if rule.members]


def _in_section(section: Section, named: Named) -> Iterator[Rule]:
    for table in section.tables:
        yield from _in_table(table, named)
    owners = _members(section.title, named) if section.level > 1 else ()
    is_catch_all = section.level > 1 and bool(_CATCH_ALL.search(words(section.title)))
    for item in section.items:
        topic, *targets = re.split(r"→|->|=>", item.text)
        if targets and (members := _members(targets[-1], named)):
            yield _rule(members, [topic])
        else:
            yield _rule(owners, [item.text], is_strict=is_catch_all)
    if is_catch_all:
        mentioned = filter(None, map(named, re.findall(r"\b[A-Z][\w-]+", section.body)))
        yield Rule(owners or tuple(mentioned)[:1], is_catch_all=True)


def _in_table(table: Table, named: Named) -> Iterator[Rule]:
    headers = [words(plain(header)) for header in table.header]
    columns = range(len(headers))
    naming = [[_members(row[column], named) for row in table.rows] for column in columns]
    headed = [c for c in columns if _AGENT_HEADER.search(headers[c]) and any(naming[c])]
    filled = [c for c in columns if 2 * sum(map(bool, naming[c])) > len(table.rows)]
    agents = next(
        iter([c for c in headed if c > 0] or [c for c in filled if c > 0] or headed), None
    )
    if agents is None:
        return
    examples = [c for c in columns if c != agents and _EXAMPLES_HEADER.search(headers[c])]
    # A table of labels says who takes a labelled issue, not who knows a subject.
    described = [] if headers[0] == "label" else range(agents) or columns[1:]
    for row, members in zip(table.rows, naming[agents], strict=True):
        topics = [row[column] for column in dict.fromkeys([*described, *examples])]
        if topics and _CATCH_ALL.fullmatch(words(topics[0])):
            yield Rule(members, is_catch_all=True)
        elif topics:
            yield _rule(members, topics, is_strict="never needs routing" in words(" ".join(row)))


def _members(text: str, named: Named) -> tuple[Member, ...]:
    names = re.sub(r"\([^()]*\)|\{[^{}]*\}", "", plain(text))
    whole = named(names)
    found = [whole] if whole else map(named, _BETWEEN_NAMES.split(names))
    return tuple(dict.fromkeys(filter(None, found)))


def _rule(members: tuple[Member, ...], topics: list[str], is_strict: bool = False) -> Rule:
    text = re.sub(r"\{[^{}]*\}", "", "\n".join(topics))
    paths = [quoted or bare for quoted, bare in _PATH.findall(text)]
    phrases = [phrase.strip(' *`"') for phrase in _BETWEEN_TOPICS.split(_PATH.sub(",", text))]
    return Rule(members, tuple(filter(None, phrases)), tuple(paths), is_strict=is_strict)
