"""Finds work that has been delegated back to a repository that it came from."""

from collections import defaultdict, deque
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from squad_fleet.core.repos import IssueRef, same_repo


@dataclass(frozen=True)
class DelegationLink:
    """One delegation. Both issues go by the present names of their repositories."""

    parent: IssueRef
    child: IssueRef
    relay: bool = False
    """The child is only HQ passing the work on, so it does not count as a visit to HQ."""


@dataclass(frozen=True)
class Cycle:
    issues: tuple[IssueRef, ...]
    """Each was delegated from the one before, and the last one's work went back to the first."""

    @property
    def repos(self) -> list[str]:
        return [issue.repo for issue in (*self.issues, self.issues[0])]

    def __str__(self) -> str:
        return " → ".join(self.repos)


def find_cycles(links: Iterable[DelegationLink]) -> list[Cycle]:
    """For each issue whose work comes back to its repository, the shortest way round.

    Links join issues, not repositories: two squads that send each other unrelated work are
    no cycle. Issues that wait for each other in a ring are reported once.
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
