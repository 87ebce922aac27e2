"""Chooses the squad for an issue at HQ: by label, then by capability."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from squad_fleet.core.repos import same_repo
from squad_fleet.core.text import slug
from squad_fleet.fleet.discovery.directory import DiscoveredSquad
from squad_fleet.fleet.labels import harmless_labels
from squad_fleet.fleet.listings import FleetChild


@dataclass(frozen=True)
class RoutingCandidate:
    squad: DiscoveredSquad
    labels: tuple[str, ...]
    """Those that send an issue to it, in lower case."""
    capabilities: tuple[str, ...]
    listed: bool
    """HQ's fleet.json names it, so naming it at HQ gives nothing away."""


def routing_candidates(
    squads: Iterable[DiscoveredSquad], children: Sequence[FleetChild], reserved: Iterable[str]
) -> list[RoutingCandidate]:
    """HQ's own list may claim any label for a squad; a manifest only those in `squad:`."""
    taken = set(map(str.casefold, reserved))
    found = []
    for squad in squads:
        listed = [child for child in children if _describes(child, squad)]
        claimed = [*squad.manifest.contact.labels, f"squad:{slug(squad.name)}"]
        labels = [label for child in listed for label in child.labels]
        labels += [c for c in claimed if re.match(r"(?i)squad:.", c) and c.casefold() not in taken]
        able = [*squad.manifest.capabilities, *(c for child in listed for c in child.capabilities)]
        routing = tuple(map(str.casefold, harmless_labels(labels)))
        found.append(RoutingCandidate(squad, routing, tuple(able), bool(listed)))
    return found


def best_matches(
    everyone: Sequence[RoutingCandidate], labels: Iterable[str], texts: list[str]
) -> list[RoutingCandidate]:
    """The best matches: one is an answer; none or several is a question."""
    applied = set(map(str.casefold, labels))
    labelled = [candidate for candidate in everyone if not applied.isdisjoint(candidate.labels)]
    # Labels of their own for two squads are two wishes, which no word in the text can settle.
    if len(labelled) == 1 or len({frozenset(applied & {*c.labels}) for c in labelled}) > 1:
        return labelled
    said = "|".join(map(_words, texts))
    scores = [(candidate, _mentions(candidate, said)) for candidate in labelled or everyone]
    best = max((score for _, score in scores), default=0)
    return [candidate for candidate, score in scores if score == best] if best else labelled


def _mentions(candidate: RoutingCandidate, said: str) -> int:
    capabilities = set(map(_words, candidate.capabilities))
    return sum(words in said for words in capabilities if words.strip())


def _describes(child: FleetChild, squad: DiscoveredSquad) -> bool:
    return same_repo(child.repo, squad.repo) or (
        squad.source == "fleet" and child.name in squad.aliases
    )


def _words(text: str) -> str:
    """Padded, so that `in` matches whole words: `ui` is not in `build`, nor `c` in `c++`."""
    return " " + " ".join(re.findall(r"[^\W_]+[+#]*", text.casefold())) + " "
