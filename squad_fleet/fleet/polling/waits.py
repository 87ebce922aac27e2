"""Who waits for whom, and where that goes round in a circle."""

import re
from collections.abc import Iterator, Mapping
from contextlib import suppress

from squad_fleet.core.repos import IssueRef, same_repo
from squad_fleet.fleet.delegation.escalation import DelegationLink, find_cycles
from squad_fleet.fleet.delegation.records import ENVELOPE_KIND
from squad_fleet.fleet.labels import DELEGATED, parse_title
from squad_fleet.fleet.polling.delegations import read_delegations
from squad_fleet.fleet.polling.report import WAITING, Delegation, PollReport, Wait
from squad_fleet.github import markers, people
from squad_fleet.github.client import GitHub
from squad_fleet.github.tracking import TrackedIssue

_REFERENCE = re.compile(
    r"(?<![\w.-])((?:[\w.-]{1,100}/)?[\w.-]{1,100})(?:#|/issues/)(\d{1,10})\b", re.ASCII
)


def trace_waits(
    github: GitHub, home: str, ours: list[Delegation], names: Mapping[str, str], report: PollReport
) -> None:
    """Fills in `report.waits` and `report.cycles`. `names` are those that `survey` returns."""
    everything = [issue for status in report.repos for issue in status.issues or ()]
    public = {status.repo.casefold() for status in report.repos if not status.private}
    delegations = _with_those_of_others(github, home, ours, everything, report)
    public |= {each.child.repo.casefold() for each in delegations if not each.private}
    links = []

    def wait(repo: str, child: IssueRef, state: str) -> None:
        private = not {repo.casefold(), child.repo.casefold()} <= public
        report.waits.append(Wait(repo, child, state, private))

    for each in (each for each in delegations if each.state in {*WAITING, "unknown"}):
        wait(each.parent.repo, each.child, each.state)
        links.append(DelegationLink(each.parent, each.child, each.record.relay))
    acknowledged = {each.child for each in delegations}
    for issue in (issue for issue in everything if issue.ref not in acknowledged):
        with report.noting(issue.ref, private=issue.private):
            for sender, parent in _sent_by_hand(github, issue, names):
                wait(sender, issue.ref, "in_review" if issue.pulls else "open")
                links += [DelegationLink(parent, issue.ref)] if parent else []
    report.waits.sort(key=lambda each: (each.repo, each.child.repo, each.child.number))
    report.cycles = find_cycles(links)


def _with_those_of_others(
    github: GitHub,
    home: str,
    ours: list[Delegation],
    everything: list[TrackedIssue],
    report: PollReport,
) -> list[Delegation]:
    """Chains are followed to their ends, also through repositories that we do not list."""
    found, latest = list(ours), ours
    parents = {issue.ref: issue.private for issue in everything if issue.has_label(DELEGATED)}
    seen: set[IssueRef] = set()
    while True:
        parents |= {it.child: it.private for it in latest if it.delegates and it.state in WAITING}
        unread = {
            ref: private
            for ref, private in parents.items()
            if ref not in seen and not same_repo(ref.repo, home)
        }
        if not unread:
            return found
        seen.update(unread)
        found += (latest := read_delegations(github, unread, report))


def _sent_by_hand(
    github: GitHub, issue: TrackedIssue, names: Mapping[str, str]
) -> Iterator[tuple[str, IssueRef | None]]:
    """The sender of an issue that has a squad's title but no envelope, and the issue it cites."""
    title = parse_title(issue.title)
    if not title.from_a_squad or markers.read(issue.body, ENVELOPE_KIND):
        return
    sender = names.get(title.sender.casefold())
    cited = (
        ref for ref in _references(issue.body, names) if not same_repo(ref.repo, issue.ref.repo)
    )
    parent = next((ref for ref in cited if same_repo(ref.repo, sender or ref.repo)), None)
    if sender := parent.repo if parent else sender:
        either_end = (issue.ref.repo, sender)
        if any(people.is_trusted_author(github, repo, issue.author) for repo in either_end):
            yield sender, parent


def _references(body: str, names: Mapping[str, str]) -> Iterator[IssueRef]:
    """Only to repositories of the fleet: a link to some library's bug is no parent."""
    for name, number in _REFERENCE.findall(body):
        with suppress(KeyError):
            yield IssueRef(names[name.casefold()], int(number))
