"""Traces a delegated issue back to where the work began, and decides whether to trust it."""

from dataclasses import dataclass, replace
from itertools import takewhile

from squad_fleet.core.errors import BadInput, Refused, SquadError, Unfinished
from squad_fleet.core.repos import IssueRef, same_repo
from squad_fleet.fleet.delegation import records
from squad_fleet.fleet.delegation.records import (
    Acknowledgement,
    Envelope,
    OriginAuthorization,
    read_envelope,
    text_digest,
)
from squad_fleet.fleet.settings import FleetSettings
from squad_fleet.github import comments, issues, markers, people
from squad_fleet.github.client import GitHub
from squad_fleet.github.errors import Forbidden, Gone, NotFound
from squad_fleet.github.models import GHOST, Issue


@dataclass(frozen=True)
class Hop:
    """One issue in a chain of delegations."""

    issue: Issue
    acknowledgement: Acknowledgement | None = None
    """How the hop before this one confirms it; None for the first."""

    @property
    def relay(self) -> bool:
        """Whether this issue only asks HQ to pass the work on."""
        return self.acknowledgement is not None and self.acknowledgement.relay


@dataclass(frozen=True)
class TrustVerdict:
    """Whether a delegated issue may be acted on without a person's label, and if not, why."""

    act: OriginAuthorization | None
    """The writer's act on whose authority the work may go ahead; None means "ask a person"."""
    reason: str = ""


def trace_chain(github: GitHub, issue: Issue) -> list[Hop]:
    """List the issues from the one where the work began down to `issue`.

    An envelope that its parent does not acknowledge leads nowhere. Raises Unfinished if that cannot
    be told.
    """
    hops = [Hop(issue)]
    try:
        while envelope := read_envelope((child := hops[0].issue).body):
            parent = issues.get(github, envelope.origin)
            confirmed = _find_acknowledgement(github, parent, child, envelope)
            if confirmed is None or any(hop.issue.id == parent.id for hop in hops):
                break
            hops[:1] = [Hop(parent), replace(hops[0], acknowledgement=confirmed)]
    except (BadInput, Forbidden) as error:
        raise Unfinished(
            f"The origin of {hops[0].issue.ref} cannot be checked, so a person must decide: {error}"
        ) from error
    return hops


def check_trust(
    github: GitHub, settings: FleetSettings, issue: Issue, *, relay: bool = False
) -> TrustVerdict:
    """Decide whether work on a delegated issue may start or, with `relay`, HQ may pass it on.

    It must be unedited, be acknowledged by a trusted sender, and trace back to the act of a writer.
    """
    try:
        return TrustVerdict(_require_authorization(github, settings, issue, relay))
    except SquadError as error:
        return TrustVerdict(None, str(error))


def _require_authorization(
    github: GitHub, settings: FleetSettings, issue: Issue, relay: bool
) -> OriginAuthorization:
    if read_envelope(issue.body) is None:
        raise Refused(f"{issue.ref} was not delegated by another squad.")
    *ancestors, last = hops = trace_chain(github, issue)
    if (acknowledgement := last.acknowledgement) is None:
        raise Refused(f"The issue that {issue.ref} names as its origin does not acknowledge it.")
    if last.relay != relay:
        raise Refused(f"{issue.ref} is {'for HQ to pass on' if last.relay else 'for HQ itself'}.")
    _require_trusted_senders(settings, ancestors)
    if closed := next((hop.issue for hop in hops[-2:] if not hop.issue.is_open), None):
        raise Refused(f"{closed.ref} is closed.")
    if acknowledgement.digest != text_digest(issue.title, issue.body):
        raise Refused(f"{issue.ref} was edited after it was delegated.")
    act = acknowledgement.act
    acted_on = next(
        (hop.issue for hop in ancestors if _leads_to_issue(github, act.issue, hop.issue)), None
    )
    if acted_on is None or not people.has_authority(github, acted_on.ref.repo, act.login):
        raise Refused(f"{issue.ref} does not trace back to the act of a writer.")
    return act


def _require_trusted_senders(settings: FleetSettings, ancestors: list[Hop]) -> None:
    """Check the sender behind any relays too: HQ lends it none of its own trust."""
    relays = sum(1 for _ in takewhile(lambda hop: hop.relay, reversed(ancestors)))
    for hop in ancestors[-relays - 1 :]:
        if not any(same_repo(hop.issue.ref.repo, trusted) for trusted in settings.trusted):
            raise Refused(f"{hop.issue.ref.repo} is not listed in `trusted` under [fleet].")


def _find_acknowledgement(
    github: GitHub, parent: Issue, child: Issue, envelope: Envelope
) -> Acknowledgement | None:
    doubtful = []
    for comment in comments.list_comments(github, parent.ref):
        marker = markers.read(comment.body, records.ACKNOWLEDGEMENT_KIND)
        if marker is None or marker.data.get("request") != envelope.key:
            continue
        if not people.is_trusted_author(github, parent.ref.repo, comment.author):
            doubtful.append(comment.author)
        elif _leads_to_issue(github, (found := records.read_acknowledgement(marker)).child, child):
            return found
    for author in doubtful:
        _require_known_stranger(github, parent.ref.repo, author)
    return None


def _require_known_stranger(github: GitHub, repo: str, author: str) -> None:
    """Refuse to ignore an author who may be that squad's own, lest it hide a cycle."""
    if author.endswith("[bot]"):
        raise BadInput(f"{author} acknowledged it, and is not listed in trusted_bots.")
    if author != GHOST and people.role(github, repo, author) is None:
        raise BadInput(f"{author} acknowledged it, and the server does not tell their access.")


def _leads_to_issue(github: GitHub, named: IssueRef, issue: Issue) -> bool:
    """Tell whether an older name still leads to `issue`, after a renaming or a transfer."""
    try:
        return named == issue.ref or issues.get(github, named).id == issue.id
    except Gone:
        return False
    except NotFound as error:
        raise BadInput(f"{named} cannot be read.") from error
