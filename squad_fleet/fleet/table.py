"""HQ's routing table: which labels ask for routing, and which squad an issue belongs to."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

from squad_fleet.core.errors import Unfinished
from squad_fleet.core.repos import same_repo
from squad_fleet.fleet.choice import RoutingCandidate, best_matches, routing_candidates
from squad_fleet.fleet.delegation.envelope import ENVELOPE_KIND, Envelope
from squad_fleet.fleet.discovery.directory import SquadDirectory
from squad_fleet.fleet.labels import CROSS_SQUAD, DELEGATED, ROUTE, SQUAD_TO_SQUAD, harmless_labels
from squad_fleet.fleet.listings import FleetChild
from squad_fleet.fleet.titles import parse_title
from squad_fleet.github import markers
from squad_fleet.github.models import Issue
from squad_fleet.github.visible import visible_line, visible_text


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
