"""Reads routing rules: tables, a section for each agent, `topic → agent` bullets, and JSON."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

from pydantic import Field, RootModel

from squad_fleet.core.markdown import MarkdownTable, Section, parse, plain, words
from squad_fleet.core.models import ForeignFormat, validate
from squad_fleet.core.parsers import parse_json
from squad_fleet.team.layers import TeamLayer
from squad_fleet.team.members import TeamMember

MemberLookup = Callable[[str], TeamMember | None]

_JSON_TABLE = "routing-table.json"
_AGENT_HEADER = re.compile(r"\b(?:route[sd]? to|agents?|primary|assigned|owner|who|lead|member)\b")
_ONLY_AGENTS_HEADER = re.compile(r"route[sd]? to|(?:primary )?agent(?: ?s)?|primary")
_NOT_A_NAME = re.compile(
    r"\b(?:squad|coordinator|copilot|any|all|everyone|none|n a|tbd|direct|relevant|named|agents?"
    r"|members?|team|user|human|fan out|rules?|notes?|routing|examples?|default|fallback)\b"
)
_EXAMPLES_HEADER = re.compile(r"\b(?:examples?|keywords?|triggers?|signals?|topics?|patterns?)\b")
_CATCH_ALL = re.compile(r"\b(?:catch all|fallback|default)\b")
_PATH = re.compile(r"`((?=[^`\s]*[/*])[^`\s]{2,}+)`|(?<!\S)([\w.-]+/(?:[\w.*-]+/)*\**)(?=,|\s|$)")
_BETWEEN_NAMES = re.compile(r"[,+/&;→—–]|->|\s(?:and|or|then|-)\s")
_BETWEEN_TOPICS = re.compile(r"[,;/&():?—–\n]|\s(?:and|or|vs)\s")


@dataclass(frozen=True)
class RoutingRule:
    """One topic: a row or a bullet."""

    members: tuple[TeamMember, ...]
    phrases: tuple[str, ...] = ()
    paths: tuple[str, ...] = ()
    is_catch_all: bool = False
    is_strict: bool = False
    """Only a whole phrase matches, never one word of it."""
    strangers: tuple[str, ...] = ()
    """The names in it that nobody on the team has."""


class _JsonRule(ForeignFormat):
    work_type: str = Field(alias="workType")
    route_to: str | list[str] = Field(alias="routeTo")
    examples: list[str] = Field(default_factory=list)


class _JsonRules(RootModel[list[_JsonRule]]):
    pass


def read_rules(layer: TeamLayer, named: MemberLookup) -> list[RoutingRule]:
    """In the file's order. A rule may be left with no members, and only strangers."""
    sections = list(parse(layer.read("routing.md") or "").walk())
    rules = [rule for section in sections for rule in _in_section(section, named)]
    rules += [rule for section in sections for rule in _in_strangers_sections(section, named)]
    if (text := layer.read(_JSON_TABLE)) is not None:
        name = layer.shown + _JSON_TABLE
        for row in validate(_JsonRules, parse_json(text, name), name).root:
            agents = row.route_to if isinstance(row.route_to, str) else ",".join(row.route_to)
            rules.append(_routed_to(agents, [row.work_type, *row.examples], named))
    return [rule for rule in rules if rule.members or rule.strangers]


def _in_section(section: Section, named: MemberLookup) -> Iterator[RoutingRule]:
    for table in section.tables:
        yield from _in_table(table, named)
    owners = _members(section.title, named) if section.level > 1 else ()
    is_catch_all = section.level > 1 and bool(_CATCH_ALL.search(words(section.title)))
    for item in section.items:
        topic, *targets = re.split(r"→|->|=>", item.text)
        if targets and (not owners or _members(targets[-1], named)):
            yield _routed_to(targets[-1], [topic], named)
        else:
            yield _rule(owners, [item.text], is_strict=is_catch_all)
    if is_catch_all:
        mentioned = filter(None, map(named, re.findall(r"\b[A-Z][\w-]+", section.body)))
        yield RoutingRule(owners or tuple(mentioned)[:1], is_catch_all=True)


def _in_strangers_sections(parent: Section, named: MemberLookup) -> Iterator[RoutingRule]:
    """Where most sections are headed by a member, a job title above a list is meant as one."""
    others = [child for child in parent.children if not _members(child.title, named)]
    for child in others if 2 * len(others) <= len(parent.children) else []:
        if child.level > 1 and child.items and not _NOT_A_NAME.search(words(child.title)):
            yield _routed_to(child.title, [item.text for item in child.items], named)


def _in_table(table: MarkdownTable, named: MemberLookup) -> Iterator[RoutingRule]:
    headers = [words(plain(header)) for header in table.header]
    columns = range(len(headers))
    naming = [[_members(row[column], named) for row in table.rows] for column in columns]
    headed = [c for c in columns if _AGENT_HEADER.search(headers[c]) and any(naming[c])]
    filled = [c for c in columns if 2 * sum(map(bool, naming[c])) > len(table.rows)]
    renamed = [c for c in columns if _ONLY_AGENTS_HEADER.fullmatch(headers[c])]
    agents = next((c for c in [*headed, *filled] if c > 0), next(iter(headed + renamed), None))
    if agents is None:
        return
    examples = [c for c in columns if c != agents and _EXAMPLES_HEADER.search(headers[c])]
    # A table of labels says who takes a labelled issue, not who knows a subject.
    described = [] if headers[0] == "label" else range(agents) or columns[1:]
    for row, members in zip(table.rows, naming[agents], strict=True):
        topics = [row[column] for column in dict.fromkeys([*described, *examples])]
        if topics and _CATCH_ALL.fullmatch(words(topics[0])):
            yield RoutingRule(members, is_catch_all=True)
        elif topics:
            rule = _routed_to(row[agents], topics, named)
            yield replace(rule, is_strict="never needs routing" in words(" ".join(row)))


def _routed_to(agents: str, topics: list[str], named: MemberLookup) -> RoutingRule:
    names = (name.strip() for name in _names(agents, named))
    strangers = [
        name
        for name in names
        if 0 < len(words(name).split()) <= 3
        and not (named(name) or _NOT_A_NAME.search(words(name)))
    ]
    return replace(_rule(_members(agents, named), topics), strangers=tuple(strangers))


def _members(text: str, named: MemberLookup) -> tuple[TeamMember, ...]:
    return tuple(dict.fromkeys(filter(None, map(named, _names(text, named)))))


def _names(text: str, named: MemberLookup) -> list[str]:
    names = re.sub(r"\([^()]*\)|\{[^{}]*\}", "", plain(text))
    return [names] if named(names) else _BETWEEN_NAMES.split(names)


def _rule(
    members: tuple[TeamMember, ...], topics: list[str], is_strict: bool = False
) -> RoutingRule:
    text = re.sub(r"\{[^{}]*\}", "", "\n".join(topics))
    paths = [quoted or bare for quoted, bare in _PATH.findall(text)]
    phrases = [phrase.strip(' *`"') for phrase in _BETWEEN_TOPICS.split(_PATH.sub(",", text))]
    return RoutingRule(members, tuple(filter(None, phrases)), tuple(paths), is_strict=is_strict)
