"""Chooses the squad for an issue at HQ: by label, then by capability."""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

from squad_fleet.core.errors import BadInput, Refused, SquadError, Unfinished
from squad_fleet.core.repos import IssueRef, same_repo
from squad_fleet.core.templates import render
from squad_fleet.core.text import head_and_tail, slug
from squad_fleet.fleet.delegation import records
from squad_fleet.fleet.delegation.chain import check_trust, trace_chain
from squad_fleet.fleet.delegation.delegator import MAX_TEXT, Delegator
from squad_fleet.fleet.delegation.records import (
    ENVELOPE_KIND,
    Envelope,
    OriginAuthorization,
    read_envelope,
)
from squad_fleet.fleet.delegation.request import DelegationRequest
from squad_fleet.fleet.delegation.sending import label_both_ends
from squad_fleet.fleet.discovery.directory import DiscoveredSquad, SquadDirectory
from squad_fleet.fleet.formats import FleetChild
from squad_fleet.fleet.labels import (
    CROSS_SQUAD,
    DELEGATED,
    ROUTE,
    SQUAD_TO_SQUAD,
    harmless_labels,
    parse_title,
)
from squad_fleet.github import comments, issues, markers, people
from squad_fleet.github.errors import BadCredentials
from squad_fleet.github.markers import Marker
from squad_fleet.github.models import Issue
from squad_fleet.github.visible_text import visible_line, visible_text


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


# SEAM: HQ's routing table: which labels ask for routing, and which squad an issue belongs to.
@dataclass(frozen=True)
class RoutingTable:
    hq: str
    directory: Callable[[], SquadDirectory]
    """Called only once an issue may need routing, so that an idle HQ reads no manifests."""
    children: Sequence[FleetChild]
    reserved: Sequence[str]
    """Labels that mean something else at HQ."""

    @cached_property
    def everyone(self) -> list[RoutingCandidate]:
        squads = [squad for squad in self.directory().squads if not same_repo(squad.repo, self.hq)]
        return routing_candidates(squads, self.children, self.reserved)

    def requests(self, issue: Issue) -> list[str]:
        """The issue's labels that ask for it to be routed, whoever applied them."""
        if not issue.is_open or issue.has_label(DELEGATED):
            return []
        marker = markers.read(issue.body)
        for_hq_itself = issue.has_label(CROSS_SQUAD) or (marker and marker.kind != ENVELOPE_KIND)
        if for_hq_itself and not issue.has_label(ROUTE):
            return []
        return [label for label in map(str.casefold, issue.labels) if self._asks(label)]

    def destinations(self, issue: Issue, labels: list[str], relayed: Envelope | None) -> list[str]:
        """A writer's label overrules the sender's wish, which overrules the words of the text."""
        directory, title = self.directory(), parse_title(visible_line(issue.title))
        claimed = {label for label in labels if self._is_claimed(label)}
        unread = self._listed.intersection(labels) - claimed
        if unread or not (claimed or directory.complete):
            raise Unfinished(
                f"Its squad may be one that is unknown. {' '.join(directory.problems)}"
            )
        if not claimed and (wish := relayed.to if relayed else title.target):
            return [squad.repo for squad in directory.named(wish)]
        body = visible_text(issue.body)
        if relayed:  # the rest tells of the sender and what it can do
            body = body.partition("### Description")[2].rpartition("### Acceptance Criteria")[0]
        topics = [label for label in issue.labels if not label.casefold().startswith("squad")]
        best = best_matches(self.everyone, labels, [title.text, body, *topics])
        return [candidate.squad.repo for candidate in best]

    @cached_property
    def _listed(self) -> set[str]:
        others = (child for child in self.children if not same_repo(child.repo, self.hq))
        return {label.casefold() for child in others for label in harmless_labels(child.labels)}

    def _asks(self, label: str) -> bool:
        if label in {ROUTE, SQUAD_TO_SQUAD, *self._listed}:
            return True
        may_be_claimed = label.startswith("squad:") and harmless_labels([label])
        return bool(may_be_claimed) and self._is_claimed(label)

    def _is_claimed(self, label: str) -> bool:
        return any(label in candidate.labels for candidate in self.everyone)


# SEAM: Passes an issue at HQ on to a squad, on the word of a writer or of a trusted sender.
_MOST_OFFERED = 20


@dataclass(frozen=True)
class RoutingResult:
    issue: IssueRef
    outcome: Literal["routed", "asked", "ignored", "refused", "unknown"]
    detail: str


class HqRouter:
    def __init__(self, delegator: Delegator, table: RoutingTable) -> None:
        self._delegator, self._table = delegator, table
        self._home, self._github = delegator.home, delegator.home.github

    def route_pending(self) -> list[RoutingResult]:
        oldest_first = reversed(list(issues.list_issues(self._github, self._home.repo)))
        return [routing for issue in oldest_first if (routing := self.route(issue))]

    def route(self, issue: Issue) -> RoutingResult | None:
        """None if the issue is not labelled for routing, or has been routed."""
        if not (labels := self._table.requests(issue)):
            return None
        try:
            sent = records.list_acknowledgements(self._github, issue.ref)
            return self._complete(issue, sent[-1].child) if sent else self._route(issue, labels)
        except SquadError as error:
            return RoutingResult(issue.ref, "unknown", str(error))

    def _complete(self, issue: Issue, sent: IssueRef) -> RoutingResult | None:
        """What an interrupted run left undone."""
        if not (child := issues.get(self._github, sent)).is_open:
            return None
        label_both_ends(self._github, issue, child, [])
        return RoutingResult(issue.ref, "routed", child.url)

    def _route(self, issue: Issue, labels: list[str]) -> RoutingResult:
        acts = {label: act for label in labels if (act := self._act(issue, label))}
        verdict = check_trust(self._github, self._home.settings, issue, relay=True)
        if (act := verdict.act or next(iter(acts.values()), None)) is None:
            return RoutingResult(issue.ref, "ignored", "No writer has labelled it as it now reads.")
        relayed = read_envelope(issue.body) if trace_chain(self._github, issue)[-1].relay else None
        title = parse_title(visible_line(issue.title))
        text = head_and_tail(f"{title.text}\n\n{visible_text(issue.body)}", MAX_TEXT - 100)
        chosen = self._table.destinations(issue, list(acts), relayed)
        if len(chosen) != 1:
            return self._ask(issue, chosen)
        request = DelegationRequest(
            squad=chosen[0], text=text, parent=issue.ref, act=act, routed=True, relayed=relayed
        )
        try:
            return RoutingResult(issue.ref, "routed", self._delegator.delegate(request).url)
        except BadCredentials:
            raise
        except (Refused, BadInput) as error:
            reason = str(error) if self._home.facts.private else ""  # it may name private squads
            self._say(issue, render("fleet", "not_routed", reason=reason))
            return RoutingResult(issue.ref, "refused", str(error))

    def _act(self, issue: Issue, label: str) -> OriginAuthorization | None:
        github = self._github
        applied = issues.last_label_event(github, issue, label)
        if applied is None or not people.has_authority(github, issue.ref.repo, applied.actor):
            return None
        if issues.edited_since(github, issue, applied):
            return None
        return OriginAuthorization(login=applied.actor, how="label", issue=issue.ref)

    def _ask(self, issue: Issue, repos: list[str]) -> RoutingResult:
        offered = [
            candidate
            for candidate in self._table.everyone
            if candidate.labels and (candidate.squad.repo in repos or not repos)
            if candidate.listed or self._home.facts.private
        ]
        text = render("fleet", "question", several=bool(repos), offered=offered[:_MOST_OFFERED])
        self._say(issue, text)
        return RoutingResult(issue.ref, "asked", ", ".join(repos) or "No squad matches.")

    def _say(self, issue: Issue, text: str) -> None:
        comments.upsert(self._github, issue.ref, Marker("routing"), text)
