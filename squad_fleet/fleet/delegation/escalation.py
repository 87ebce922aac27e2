"""Finds work that has been delegated back to a repository that it came from."""

from collections import defaultdict, deque
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from squad_fleet.core.errors import Refused, SquadError
from squad_fleet.core.gate import ISSUE_CREATE, Gate, PolicyAction
from squad_fleet.core.repos import IssueRef, same_repo
from squad_fleet.core.templates import render
from squad_fleet.fleet.delegation.chain import trace_chain
from squad_fleet.fleet.delegation.records import digest
from squad_fleet.fleet.discovery.directory import SquadDirectory
from squad_fleet.fleet.labels import ESCALATION, parse_title
from squad_fleet.fleet.own_squad import OwnSquad
from squad_fleet.github import issues, repositories
from squad_fleet.github.client import GitHub
from squad_fleet.github.errors import NotFound
from squad_fleet.github.labels import LabelsDropped
from squad_fleet.github.markers import Marker
from squad_fleet.github.models import Issue, IssueOrPull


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


# SEAM: Brings a problem before HQ, once.
def escalate(
    github: GitHub, gate: Gate, hq: str, key: str, title: str, text: str, about: Iterable[str]
) -> IssueOrPull:
    """The issue at HQ for `key`, even if it has been closed. `text` is Markdown.

    `about` are the repositories that the text tells of: a public HQ learns nothing of private ones.
    """
    private = any(_is_private(github, repo) for repo in about if not same_repo(repo, hq))
    if private and not _is_private(github, hq):
        title, text = "A private squad needs attention", render("fleet", "withheld")
    action = PolicyAction(ISSUE_CREATE, f"Escalate to {hq}", f"{title}\n\n{text}", private=private)
    marker = Marker("escalation", digest(key))
    with gate.permit(action):
        try:
            return issues.ensure_issue(
                github, hq, marker, f"[escalation] {title}", text, [ESCALATION], state="all"
            )[0]
        except LabelsDropped as error:
            return error.issue


def escalate_cycle(github: GitHub, gate: Gate, hq: str, cycle: Cycle) -> IssueOrPull:
    """A cycle that was refused, and the same one made by hand later, share one issue."""
    links = [(issue, github.urls.issue_url(issue)) for issue in cycle.issues]
    text = render("fleet", "chain", problem=f"Circular delegation: {cycle}.", links=links)
    key = chain_key("cycle", cycle.issues)
    return escalate(github, gate, hq, key, f"Circular delegation: {cycle}", text, cycle.repos)


def chain_key(problem: str, chain: Sequence[object]) -> str:
    return " ".join([problem, *sorted(str(step).casefold() for step in chain)])


def _is_private(github: GitHub, repo: str) -> bool:
    try:
        return repositories.get(github, repo).private
    except NotFound:
        return True


# SEAM: Refuses a delegation that would go round in a circle, or on for too long.
@dataclass(frozen=True)
class ChainStep:
    squad: str
    repo: str
    issue: IssueRef | None = None


class ChainRefused(Refused):
    def __init__(self, kind: str, headline: str, path: list[ChainStep]) -> None:
        names, repos = (" → ".join(part) for part in zip(*map(_shown, path), strict=True))
        self.problem = f"{headline}: {names} ({repos})."
        super().__init__(f"{self.problem} Do the work here, or let a person place it.")
        self.title, self.path = f"{headline}: {names}", path
        self.key = chain_key(kind, [step.issue or step.repo for step in path[:-1]])


def path_so_far(home: OwnSquad, parent: Issue | None, directory: SquadDirectory) -> list[ChainStep]:
    """The squads that have had this work, ending with ours unless we only pass it on."""
    if parent is None:
        return [ChainStep(home.name, home.facts.name)]
    hops = trace_chain(home.github, parent)
    names = [hop.acknowledgement.sender for hop in hops if hop.acknowledgement] + [home.name]
    steps = [
        ChainStep(name, hop.issue.ref.repo, hop.issue.ref)
        for name, hop in zip(names, hops, strict=True)
        if not hop.relay
    ]
    sender = parse_title(hops[0].issue.title).sender
    return [ChainStep(squad.name, squad.repo) for squad in directory.named(sender)[:1]] + steps


def check_chain(home: OwnSquad, path: list[ChainStep], target: ChainStep) -> None:
    for start, step in enumerate(path):
        if same_repo(step.repo, target.repo):
            raise ChainRefused("cycle", "Circular delegation", [*path[start:], target])
    if len(path) > home.settings.max_depth:
        headline = f"More than {home.settings.max_depth} delegations in a row"
        raise ChainRefused("depth", headline, [*path, target])


def escalate_refusal(home: OwnSquad, broken: ChainRefused) -> Refused:
    """The same refusal, after HQ has been told. It stands even if telling HQ fails."""
    if home.hq is None:
        return broken
    links = [(at.issue, home.github.urls.issue_url(at.issue)) for at in broken.path if at.issue]
    text = render("fleet", "chain", problem=broken.problem, links=links)
    about = [step.repo for step in broken.path]
    try:
        issue = escalate(home.github, home.gate, home.hq, broken.key, broken.title, text, about)
    except SquadError as error:
        return Refused(f"{broken} HQ has not been told: {error}")
    return Refused(f"{broken.problem} Escalated to HQ: {issue.url}")


def _shown(step: ChainStep) -> tuple[str, str]:
    return step.squad, step.repo
