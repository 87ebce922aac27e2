"""Refuses a delegation that would go round in a circle or on for too long, and tells HQ once."""

from collections.abc import Iterable, Sequence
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
class Cycle:
    """Work that has been delegated back to a repository that it came from."""

    issues: tuple[IssueRef, ...]
    """Each was delegated from the one before, and the last one's work went back to the first."""

    @property
    def repos(self) -> list[str]:
        """The repositories on the way round, ending with the first again."""
        return [issue.repo for issue in (*self.issues, self.issues[0])]

    def __str__(self) -> str:
        return " → ".join(self.repos)


@dataclass(frozen=True)
class ChainStep:
    """A squad that has had the work or is to get it, with its issue if there is one."""

    squad: str
    repo: str
    issue: IssueRef | None = None


class ChainRefused(Refused):
    """A delegation would close a cycle, or exceed `max_depth`. `key` identifies it at HQ."""

    def __init__(self, kind: str, headline: str, path: list[ChainStep]) -> None:
        names = " → ".join(step.squad for step in path)
        repos = " → ".join(step.repo for step in path)
        self.problem = f"{headline}: {names} ({repos})."
        super().__init__(f"{self.problem} Do the work here, or let a person place it.")
        self.title, self.path = f"{headline}: {names}", path
        self.key = _chain_key(kind, [step.issue or step.repo for step in path[:-1]])


def check_chain(
    own: OwnSquad, parent: Issue | None, target: ChainStep, directory: SquadDirectory
) -> None:
    """Raise ChainRefused if the work of `parent` must not go on to `target`."""
    path = _path_so_far(own, parent, directory)
    for start, step in enumerate(path):
        if same_repo(step.repo, target.repo):
            raise ChainRefused("cycle", "Circular delegation", [*path[start:], target])
    if len(path) > own.settings.max_depth:
        headline = f"More than {own.settings.max_depth} delegations in a row"
        raise ChainRefused("depth", headline, [*path, target])


def escalate_refusal(own: OwnSquad, refusal: ChainRefused) -> Refused:
    """Tell HQ of a refused chain, and return the error to raise.

    The refusal stands even if telling HQ fails.
    """
    if own.hq is None:
        return refusal
    links = [(at.issue, own.github.urls.issue_url(at.issue)) for at in refusal.path if at.issue]
    text = render("fleet", "chain", problem=refusal.problem, links=links)
    about = [step.repo for step in refusal.path]
    try:
        issue = escalate(own.github, own.gate, own.hq, refusal.key, refusal.title, text, about)
    except SquadError as error:
        return Refused(f"{refusal} HQ has not been told: {error}")
    return Refused(f"{refusal.problem} Escalated to HQ: {issue.url}")


def escalate_cycle(github: GitHub, gate: Gate, hq: str, cycle: Cycle) -> IssueOrPull:
    """Tell HQ of a cycle that a poll found. It shares its issue with an earlier refusal of it."""
    links = [(issue, github.urls.issue_url(issue)) for issue in cycle.issues]
    text = render("fleet", "chain", problem=f"Circular delegation: {cycle}.", links=links)
    key = _chain_key("cycle", cycle.issues)
    return escalate(github, gate, hq, key, f"Circular delegation: {cycle}", text, cycle.repos)


def escalate(
    github: GitHub, gate: Gate, hq: str, key: str, title: str, text: str, about: Iterable[str]
) -> IssueOrPull:
    """Ensure one issue at HQ for `key`, even if it has been closed. `text` is Markdown.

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


def _chain_key(problem: str, chain: Sequence[object]) -> str:
    return " ".join([problem, *sorted(str(step).casefold() for step in chain)])


def _is_private(github: GitHub, repo: str) -> bool:
    try:
        return repositories.get(github, repo).private
    except NotFound:
        return True


def _path_so_far(own: OwnSquad, parent: Issue | None, directory: SquadDirectory) -> list[ChainStep]:
    """List the squads that have had this work, ending with ours unless we only pass it on."""
    if parent is None:
        return [ChainStep(own.name, own.repository.name)]
    hops = trace_chain(own.github, parent)
    names = [hop.acknowledgement.sender for hop in hops if hop.acknowledgement] + [own.name]
    steps = [
        ChainStep(name, hop.issue.ref.repo, hop.issue.ref)
        for name, hop in zip(names, hops, strict=True)
        if not hop.relay
    ]
    sender = parse_title(hops[0].issue.title).sender
    return [ChainStep(squad.name, squad.repo) for squad in directory.named(sender)[:1]] + steps
