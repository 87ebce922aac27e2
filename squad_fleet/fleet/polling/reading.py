"""Reads what parent issues have acknowledged, and where each of those children stands."""

from collections.abc import Iterator, Mapping
from dataclasses import replace

from squad_fleet.core.errors import SquadError
from squad_fleet.core.repos import IssueRef
from squad_fleet.fleet.delegation import records
from squad_fleet.fleet.delegation.records import Acknowledgement
from squad_fleet.fleet.labels import DELEGATED
from squad_fleet.fleet.polling.report import PollReport
from squad_fleet.fleet.polling.states import Delegation, delegation_state
from squad_fleet.github import comments, tracking
from squad_fleet.github.client import GitHub
from squad_fleet.github.tracking import TrackedIssue


def read_delegations(
    github: GitHub, parents: Mapping[IssueRef, bool], report: PollReport
) -> list[Delegation]:
    """`parents` says of each whether it is private.

    Only a parent's word counts, so an envelope that a stranger wrote leads to nothing.
    """
    records = list(_records(github, parents, report))
    children = dict(tracking.track(github, {record.child: None for _, record in records}))
    found = []
    for parent, record in records:
        child = children[record.child]
        state, reason = delegation_state(child, record.deadline, github.host.clock.now())
        delegation = Delegation(parent, record, record.child, state, reason)
        if isinstance(child, TrackedIssue):
            delegation = _with_details(delegation, child)
        elif state == "unknown":
            report.failed(record.child, child, private=parents[parent])
        found.append(delegation)
    return found


def through_relays(github: GitHub, found: list[Delegation], report: PollReport) -> list[Delegation]:
    """What was sent by way of HQ is delivered by the pull requests of the squad that HQ chose."""
    relays = {each.child: each.private for each in found if _is_finished_relay(each)}
    onward = read_delegations(github, relays, report)

    def delivered(relay: Delegation) -> Delegation:
        last = [each for each in onward if each.parent == relay.child]
        merged = tuple(url for each in last for url in each.merged)
        private = any(each.private for each in [relay, *last])
        return replace(relay, merged=relay.merged + merged, private=private)

    return [delivered(each) if _is_finished_relay(each) else each for each in found]


def _records(
    github: GitHub, parents: Mapping[IssueRef, bool], report: PollReport
) -> Iterator[tuple[IssueRef, Acknowledgement]]:
    for parent, found in comments.markers_on(github, parents, records.ACKNOWLEDGEMENT_KIND):
        if isinstance(found, SquadError):
            report.failed(parent, found, private=parents[parent])
            continue
        with report.noting(parent, private=parents[parent]):
            yield from [(parent, records.read_acknowledgement(marker)) for marker in found]


def _with_details(delegation: Delegation, child: TrackedIssue) -> Delegation:
    return replace(
        delegation,
        child=child.ref,
        merged=tuple(pull.url for pull in child.pulls if pull.merged),
        proposed=tuple(pull.url for pull in child.pulls if not pull.merged),
        private=child.private,
        delegates=child.has_label(DELEGATED),
    )


def _is_finished_relay(delegation: Delegation) -> bool:
    return delegation.record.relay and delegation.state == "completed"
