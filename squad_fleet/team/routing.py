"""Decides who answers a question.

Each word of the question is claimed by the first rule that matches it, and later rules see only
what is left. So one topic has one owner, and a question about two topics reaches two.
"""

import re
from collections.abc import Callable, Iterator
from fnmatch import fnmatch
from functools import cached_property
from typing import TypeVar

from squad_fleet.core.errors import BadInput
from squad_fleet.core.text import suggestion
from squad_fleet.team.keywords import stems
from squad_fleet.team.layers import BUILT_IN
from squad_fleet.team.members import TeamMember, name_key
from squad_fleet.team.rules import RoutingRule, read_rules
from squad_fleet.team.team import Team

T = TypeVar("T")
Phrases = list[frozenset[str]]

_MENTION = re.compile(r"(?<![^\s(,])@(\w+(?:[-./]\w+)*)")
_ADDRESS = re.compile(r"(?:[ ,\n]*+@[\w./-]+)+")
_JOB_TITLE = re.compile(r"(?i)\b(?:engineer|dev|developer|expert|specialist|lead|work monitor)\b")


def mentioned(question: str, named: Callable[[str], T | None], known: list[str]) -> list[T]:
    """Those addressed as `@name`. Further in, an unknown one is just text, such as `@property`."""
    found = []
    address = _ADDRESS.match(question)
    for mention in _MENTION.finditer(question):
        if one := named(mention[1]):
            found.append(one)
        elif address and mention.start() < address.end():
            hint = suggestion(mention[1], known) or f" Ask one of: {', '.join(known)}."
            raise BadInput(f"Nobody on the team is called @{mention[1]}.{hint}")
    return found


class QuestionRouter:
    def __init__(self, team: Team) -> None:
        self._team = team

    def route(self, question: str) -> list[TeamMember]:
        """At least one member, in the order in which answers are shown."""
        catch_all = (
            rule.members for layer in self._layers for rule, _ in layer if rule.is_catch_all
        )
        return self._team.in_order(self.matching(question) or next(catch_all, [self._team.lead]))

    def matching(self, question: str) -> list[TeamMember]:
        """Those whom a rule names, the first match first."""
        chosen: list[TeamMember] = []
        for path in dict.fromkeys(re.findall(r"(?<![\w./-])[\w.-]*[/.][\w./-]*[\w/]", question)):
            if owners := self._owners(path):
                chosen += owners
                question = question.replace(path, " ")
        (asked,) = stems([question])
        claimed: set[str] = set()
        for layer in self._layers:
            chosen += _by_phrase(layer, asked, claimed)
            chosen += _by_word(layer, asked, claimed)
        return list(dict.fromkeys(chosen))

    @property
    def problems(self) -> list[str]:
        """Names that rules route to in vain. A member who was removed on purpose is not one."""
        rosters = self._team.rosters.values()
        removed = {name for r in rosters for m in r for name in (*m.names, name_key(m.role))}
        found = []
        for folder, rules in self._written.items():
            names = dict.fromkeys(name for rule in rules for name in rule.strangers)
            if strangers := [name for name in names if name_key(name) not in removed]:
                found.append(
                    f"The routing in {folder} names {', '.join(strangers)}, whom the team lacks. "
                    "Correct it, or add them to team.md."
                )
        return found

    def _owners(self, path: str) -> tuple[TeamMember, ...]:
        """The longest pattern wins, so that a folder can be carved out of its parent."""
        for layer in self._layers:
            covering = [(p, rule) for rule, _ in layer for p in rule.paths if _covers(p, path)]
            if covering:
                return max(covering, key=lambda pair: len(pair[0]))[1].members
        return ()

    @cached_property
    def _layers(self) -> list[list[tuple[RoutingRule, Phrases]]]:
        team = self._team
        by_role = [
            RoutingRule(
                (member,),
                tuple(re.split("[,&/—]", _JOB_TITLE.sub("", member.role))),
                is_strict=True,
            )
            for member in team.members
            if member not in map(team.seated, filter(None, [member.seat]))
        ]
        layers = (*self._written.values(), by_role, read_rules(BUILT_IN, team.named))
        return [_stemmed([rule for rule in rules if rule.members]) for rules in layers]

    @cached_property
    def _written(self) -> dict[str, list[RoutingRule]]:
        return {layer.shown: read_rules(layer, self._team.named) for layer in self._team.layers}


def _stemmed(rules: list[RoutingRule]) -> list[tuple[RoutingRule, Phrases]]:
    stemmed = iter(stems([phrase for rule in rules for phrase in rule.phrases]))
    return [(rule, [found for _ in rule.phrases if (found := next(stemmed))]) for rule in rules]


def _by_phrase(
    layer: list[tuple[RoutingRule, Phrases]], asked: frozenset[str], claimed: set[str]
) -> Iterator[TeamMember]:
    for rule, phrases in layer:
        matched = [phrase for phrase in phrases if phrase <= asked]
        if matched and not any(phrase <= claimed for phrase in matched):
            yield from rule.members
        claimed.update(*matched)


def _by_word(
    layer: list[tuple[RoutingRule, Phrases]], asked: frozenset[str], claimed: set[str]
) -> Iterator[TeamMember]:
    """Part of a phrase is weaker: the rule that shares most words takes what they have left."""
    shared = [(asked.intersection(frozenset().union(*p)), r) for r, p in layer if not r.is_strict]
    for common, rule in sorted(shared, key=lambda pair: -len(pair[0])):
        if common and not common & claimed:
            yield from rule.members
            claimed.update(common)


def _covers(pattern: str, path: str) -> bool:
    folder = pattern.removeprefix("./").rstrip("/").removesuffix("/**")
    return fnmatch(path.removeprefix("./") + "/", f"{folder}/*")
