"""Decides whether a delegated issue may be acted on without a person's label."""

from dataclasses import dataclass
from itertools import takewhile

from squad_fleet.core.errors import Refused, SquadError
from squad_fleet.core.repos import same_repo
from squad_fleet.fleet.delegation.chain import Hop, leads_to_issue, trace_chain
from squad_fleet.fleet.delegation.envelope import OriginAuthorization, read_envelope, text_digest
from squad_fleet.fleet.settings import FleetSettings
from squad_fleet.github import people
from squad_fleet.github.client import GitHub
from squad_fleet.github.models import Issue


@dataclass(frozen=True)
class TrustVerdict:
    act: OriginAuthorization | None
    """The writer's act on whose authority the work may go ahead; None means "ask a person"."""
    reason: str = ""


def check_trust(
    github: GitHub, settings: FleetSettings, issue: Issue, *, relay: bool = False
) -> TrustVerdict:
    """With `relay`, whether HQ may pass the issue on, rather than whether work on it may start."""
    try:
        return TrustVerdict(_authority(github, settings, issue, relay))
    except SquadError as error:
        return TrustVerdict(None, str(error))


def _authority(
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
        (hop.issue for hop in ancestors if leads_to_issue(github, act.issue, hop.issue)), None
    )
    if acted_on is None or not people.has_authority(github, acted_on.ref.repo, act.login):
        raise Refused(f"{issue.ref} does not trace back to the act of a writer.")
    return act


def _require_trusted_senders(settings: FleetSettings, ancestors: list[Hop]) -> None:
    """Going through HQ lends a sender none of the trust that HQ has."""
    relays = sum(1 for _ in takewhile(lambda hop: hop.relay, reversed(ancestors)))
    for hop in ancestors[-relays - 1 :]:
        if not any(same_repo(hop.issue.ref.repo, trusted) for trusted in settings.trusted):
            raise Refused(f"{hop.issue.ref.repo} is not listed in `trusted` under [fleet].")
