"""Refuses a delegation that would go round in a circle, or on for too long."""

from dataclasses import dataclass

from squad_fleet.core.errors import Refused, SquadError
from squad_fleet.core.repos import IssueRef, same_repo
from squad_fleet.core.templates import render
from squad_fleet.fleet.delegation.chain import trace_chain
from squad_fleet.fleet.delegation.escalation import chain_key, escalate
from squad_fleet.fleet.discovery.directory import SquadDirectory
from squad_fleet.fleet.own_squad import OwnSquad
from squad_fleet.fleet.titles import parse_title
from squad_fleet.github.models import Issue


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
