"""Who waits for whom, and where that goes round in a circle."""

import re
from collections import defaultdict, deque
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass

from squad_fleet.core.repos import IssueRef, same_repo
from squad_fleet.fleet.delegation.chain import Cycle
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


@dataclass(frozen=True)
class DelegationLink:
    """One delegation. Both issues go by the present names of their repositories."""

    parent: IssueRef
    child: IssueRef
    relay: bool = False
    """The child is only HQ passing the work on, so it does not count as a visit to HQ."""


def trace_waits(
    github: GitHub,
    own_repo: str,
    ours: list[Delegation],
    names: Mapping[str, str],
    report: PollReport,
) -> None:
    """Fill in `report.waits` and `report.cycles`, from delegations and from issues sent by hand.

    `names` gives each repository's present name, by each lower-case name that people call it.
    """
    open_issues = [issue for status in report.repos for issue in status.issues or ()]
    public = {status.repo.casefold() for status in report.repos if not status.private}
    delegations = _follow_chains(github, own_repo, ours, open_issues, report)
    public |= {sent.child.repo.casefold() for sent in delegations if not sent.private}
    links = []

    def add_wait(repo: str, child: IssueRef, state: str) -> None:
        private = not {repo.casefold(), child.repo.casefold()} <= public
        report.waits.append(Wait(repo, child, state, private))

    for sent in delegations:
        if sent.state in {*WAITING, "unknown"}:
            add_wait(sent.parent.repo, sent.child, sent.state)
            links.append(DelegationLink(sent.parent, sent.child, sent.record.relay))
    acknowledged = {sent.child for sent in delegations}
    for issue in (issue for issue in open_issues if issue.ref not in acknowledged):
        with report.recording_failures(issue.ref, private=issue.private):
            for sender, parent in _sent_by_hand(github, issue, names):
                add_wait(sender, issue.ref, "in_review" if issue.pulls else "open")
                links += [DelegationLink(parent, issue.ref)] if parent else []
    report.waits.sort(key=lambda wait: (wait.repo, wait.child.repo, wait.child.number))
    report.cycles = find_cycles(links)


def find_cycles(links: Iterable[DelegationLink]) -> list[Cycle]:
    """Find the shortest way round for each issue whose work comes back to its repository.

    Links join issues, not repositories: two squads that send each other unrelated work are no
    cycle. Issues that wait for each other in a ring are reported once.
    """
    children: dict[IssueRef, list[IssueRef]] = defaultdict(list)
    relays: set[IssueRef] = set()
    for link in sorted(links, key=lambda link: (_order(link.parent), _order(link.child))):
        children[link.parent].append(link.child)
        if link.relay:
            relays.add(link.child)
    cycles: dict[frozenset[IssueRef], Cycle] = {}
    for start in children:
        if start not in relays and (cycle := _way_back(start, children, relays)):
            cycles.setdefault(frozenset(cycle.issues), cycle)
    return list(cycles.values())


def _follow_chains(
    github: GitHub,
    own_repo: str,
    ours: list[Delegation],
    open_issues: list[TrackedIssue],
    report: PollReport,
) -> list[Delegation]:
    """Follow delegations to their ends, also through repositories that we do not list."""
    found, latest = list(ours), ours
    parents = {issue.ref: issue.private for issue in open_issues if issue.has_label(DELEGATED)}
    seen: set[IssueRef] = set()
    while True:
        parents |= {it.child: it.private for it in latest if it.delegates and it.state in WAITING}
        unread = {
            ref: private
            for ref, private in parents.items()
            if ref not in seen and not same_repo(ref.repo, own_repo)
        }
        if not unread:
            return found
        seen.update(unread)
        found += (latest := read_delegations(github, unread, report))


def _sent_by_hand(
    github: GitHub, issue: TrackedIssue, names: Mapping[str, str]
) -> Iterator[tuple[str, IssueRef | None]]:
    """Yield the sender of an issue with a squad's title but no envelope, and the issue it cites."""
    title = parse_title(issue.title)
    if not title.from_a_squad or markers.read(issue.body, ENVELOPE_KIND):
        return
    sender = names.get(title.sender.casefold())
    cited = (  # only in the fleet's repositories: some library's bug is no parent
        IssueRef(repo, int(number))
        for name, number in _REFERENCE.findall(issue.body)
        if (repo := names.get(name.casefold())) and not same_repo(repo, issue.ref.repo)
    )
    parent = next((ref for ref in cited if same_repo(ref.repo, sender or ref.repo)), None)
    if sender := parent.repo if parent else sender:
        either_end = (issue.ref.repo, sender)
        if any(people.is_trusted_author(github, repo, issue.author) for repo in either_end):
            yield sender, parent


def _way_back(
    start: IssueRef, children: Mapping[IssueRef, list[IssueRef]], relays: set[IssueRef]
) -> Cycle | None:
    paths: deque[tuple[IssueRef, ...]] = deque([(start,)])
    seen = {start}
    while paths:
        path = paths.popleft()
        for child in children.get(path[-1], ()):
            if child not in relays and same_repo(child.repo, start.repo):
                return Cycle(tuple(issue for issue in path if issue not in relays))
            if child not in seen:
                seen.add(child)
                paths.append((*path, child))
    return None


def _order(issue: IssueRef) -> tuple[str, int]:
    return issue.repo.casefold(), issue.number
