"""Keeps our parent issues up to date with the work that they delegated."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from datetime import timedelta
from itertools import groupby, takewhile

from squad_fleet.core.errors import SquadError
from squad_fleet.core.escape import Markdown
from squad_fleet.core.repos import IssueRef
from squad_fleet.core.templates import render
from squad_fleet.fleet.delegation import records
from squad_fleet.fleet.delegation.escalation import escalate
from squad_fleet.fleet.delegation.records import Acknowledgement, digest
from squad_fleet.fleet.labels import CROSS_SQUAD, DELEGATED
from squad_fleet.fleet.own_squad import OwnSquad
from squad_fleet.fleet.polling.report import WAITING, Delegation, PollReport, delegation_state
from squad_fleet.github import comments, issues, tracking
from squad_fleet.github.client import GitHub
from squad_fleet.github.markers import Marker
from squad_fleet.github.models import Issue
from squad_fleet.github.tracking import TrackedIssue

AFTER_CLOSING = timedelta(days=14)
"""How long a closed parent is still followed, since its child may be reopened."""


def update_parents(home: OwnSquad, report: PollReport) -> list[Delegation]:
    """Fills in `report.delegations`, and returns those whose parents are open."""
    parents = {issue.ref: issue for issue in _parents(home)}
    found = read_delegations(home.github, dict.fromkeys(parents, False), report)
    report.delegations = through_relays(home.github, found, report)
    still_open, latest = [], report.by_parent
    for ref, every_child in groupby(report.delegations, key=lambda each: each.parent):
        with report.noting(ref):
            # This comes first: the comments below record that it has been done.
            awaited = latest[ref] if _settle(home, parents[ref], latest[ref], report) else []
            still_open += awaited
            for child in every_child:
                _update(home, child, report, waiting=child in awaited)
    return still_open


def current_delegations(home: OwnSquad, report: PollReport) -> list[Delegation]:
    """Reads only."""
    return read_delegations(home.github, {issue.ref: False for issue in _parents(home)}, report)


def _parents(home: OwnSquad) -> list[Issue]:
    github, repo = home.github, home.facts.name
    if not home.facts.has_issues:
        return []
    since = github.host.clock.now() - AFTER_CLOSING
    closed = issues.list_issues(github, repo, "closed", labels=DELEGATED, sort="updated")
    recent = takewhile(lambda issue: issue.updated_at >= since, closed)
    found = [*issues.list_issues(github, repo, labels=DELEGATED), *recent]
    return sorted(found, key=lambda issue: issue.number)


def _settle(home: OwnSquad, parent: Issue, children: list[Delegation], report: PollReport) -> bool:
    """Opens or closes an issue that exists only for its children. True if it is open now.

    Only a change in a child does that, so a person who closes or reopens it has the last word.
    """
    before = {child.record.state for child in children}
    now = {child.record.state if child.state == "unknown" else child.state for child in children}
    if now == before or not any(child.record.tracking for child in children):
        return parent.is_open
    # A relay at HQ is somebody's child itself, and passes a refusal back.
    endings = [{"completed"}, {"declined"}] if parent.has_label(CROSS_SQUAD) else [{"completed"}]
    if parent.is_open and now in endings:
        issues.close(home.github, parent, "completed" if "completed" in now else "not_planned")
        report.news.append(f"Closed {parent.url}")
        return False
    if not parent.is_open and before in endings and now & WAITING:
        issues.reopen(home.github, parent)
        report.news.append(f"Reopened {parent.url}")
        return True
    return parent.is_open


def _update(home: OwnSquad, delegation: Delegation, report: PollReport, *, waiting: bool) -> None:
    record = delegation.record
    if delegation.state == "unknown":
        return
    shown = delegation if home.facts.private else delegation.for_the_public()
    changes: dict[str, object] = {"state": delegation.state}
    if waiting and delegation.state == "overdue" and not record.escalated:
        with report.noting(f"Escalating {shown.child}"):
            report.news.append(f"Escalated {shown.child}: {_escalate(home, shown)}")
            changes["escalated"] = True
    news = _news(home, shown)
    untouched = not record.news and delegation.state == "open" and shown.child == record.child
    if not untouched:
        changes["news"] = digest(news)
    if (updated := record.model_copy(update=changes)) != record:
        records.write_acknowledgement(home.github, delegation.parent, updated, news)
        report.news.append(f"{shown.child} is {delegation.state.replace('_', ' ')}")


def _news(home: OwnSquad, delegation: Delegation) -> Markdown:
    moved = delegation.child != delegation.record.child
    url = home.github.urls.issue_url(delegation.child)
    return render("fleet", "news", it=delegation, url=url, moved=moved, ref=IssueRef.parse)


def _escalate(home: OwnSquad, delegation: Delegation) -> str:
    """Where it was raised: at HQ, or else in a new comment, which notifies where an edit won't."""
    github, child = home.github, delegation.child
    text = render("fleet", "overdue", it=delegation, url=github.urls.issue_url)
    key = f"overdue {delegation.record.child}".casefold()
    if home.hq is None:
        marker = Marker("overdue", digest(key))
        return comments.upsert(github, delegation.parent, marker, text, edit=False).url
    about = [delegation.parent.repo, child.repo]
    return escalate(github, home.gate, home.hq, key, f"{child} is overdue", text, about).url


# SEAM: Reads what parent issues have acknowledged, and where each of those children stands.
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
