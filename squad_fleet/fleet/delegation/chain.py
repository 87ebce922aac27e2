"""Traces a delegated issue back through the parents that really acknowledge it."""

from dataclasses import dataclass, replace

from squad_fleet.core.errors import BadInput, Unfinished
from squad_fleet.core.repos import IssueRef
from squad_fleet.fleet.delegation import records
from squad_fleet.fleet.delegation.envelope import Envelope, read_envelope
from squad_fleet.fleet.delegation.records import Acknowledgement
from squad_fleet.github import comments, issues, markers, people
from squad_fleet.github.client import GitHub
from squad_fleet.github.errors import Forbidden, Gone, NotFound
from squad_fleet.github.models import GHOST, Issue


@dataclass(frozen=True)
class Hop:
    issue: Issue
    acknowledgement: Acknowledgement | None = None
    """By the hop before this one; None for the first."""

    @property
    def relay(self) -> bool:
        return self.acknowledgement is not None and self.acknowledgement.relay


def trace_chain(github: GitHub, issue: Issue) -> list[Hop]:
    """From the issue where the work began down to `issue`.

    An envelope that its parent does not acknowledge leads nowhere. Raises Unfinished if that
    cannot be told.
    """
    hops = [Hop(issue)]
    try:
        while envelope := read_envelope((child := hops[0].issue).body):
            parent = issues.get(github, envelope.origin)
            confirmed = _acknowledgement(github, parent, child, envelope)
            if confirmed is None or any(hop.issue.id == parent.id for hop in hops):
                break
            hops[:1] = [Hop(parent), replace(hops[0], acknowledgement=confirmed)]
    except (BadInput, Forbidden) as error:
        raise Unfinished(
            f"The origin of {hops[0].issue.ref} cannot be checked, so a person must decide: {error}"
        ) from error
    return hops


def leads_to_issue(github: GitHub, named: IssueRef, issue: Issue) -> bool:
    """Whether an older name still leads to `issue`, after a renaming or a transfer."""
    try:
        return named == issue.ref or issues.get(github, named).id == issue.id
    except Gone:
        return False
    except NotFound as error:
        raise BadInput(f"{named} cannot be read.") from error


def _acknowledgement(
    github: GitHub, parent: Issue, child: Issue, envelope: Envelope
) -> Acknowledgement | None:
    doubtful = []
    for comment in comments.list_comments(github, parent.ref):
        marker = markers.read(comment.body, records.ACKNOWLEDGEMENT_KIND)
        if marker is None or marker.data.get("request") != envelope.key:
            continue
        if not people.is_trusted_author(github, parent.ref.repo, comment.author):
            doubtful.append(comment.author)
        elif leads_to_issue(github, (found := records.read_acknowledgement(marker)).child, child):
            return found
    for author in doubtful:
        _require_known_stranger(github, parent.ref.repo, author)
    return None


def _require_known_stranger(github: GitHub, repo: str, author: str) -> None:
    """An author who may be that squad's own, for all that we can tell, must not hide a cycle."""
    if author.endswith("[bot]"):
        raise BadInput(f"{author} acknowledged it, and is not listed in trusted_bots.")
    if author != GHOST and people.role(github, repo, author) is None:
        raise BadInput(f"{author} acknowledged it, and the server does not tell their access.")
