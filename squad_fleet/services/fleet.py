"""Joins the fleet to the session, and to the team's decisions."""

from collections.abc import Sequence
from functools import cache, partial

from squad_fleet.core.files import Files, read_text
from squad_fleet.core.repos import same_repo
from squad_fleet.fleet.delegation import sharing, targets, trust
from squad_fleet.fleet.delegation.delegator import Delegator
from squad_fleet.fleet.delegation.peers import PeerCheck, check_peer
from squad_fleet.fleet.delegation.request import SharedDecision
from squad_fleet.fleet.discovery.directory import DiscoveredSquad, SquadDirectory
from squad_fleet.fleet.hq import HqRouter, RoutingResult
from squad_fleet.fleet.listings import FLEET, FleetFile
from squad_fleet.fleet.manifest import MANIFEST
from squad_fleet.fleet.own_squad import OwnSquad
from squad_fleet.fleet.table import RoutingTable
from squad_fleet.github.contents import RepoFiles
from squad_fleet.github.models import Issue
from squad_fleet.services.context import Context
from squad_fleet.services.discovery import directory, discovery_for
from squad_fleet.team.layers import project_layer
from squad_fleet.team.memory.decisions import affected_squads, read_decisions


def headquarters(session: Context) -> str | None:
    """A repository whose fleet.json has children and names no HQ is their HQ."""
    listed = _read_fleet_file(session.files)
    return session.config.fleet.hq or listed.hq or (session.repo if listed.children else None)


def is_headquarters(session: Context) -> bool:
    hq = headquarters(session)
    return hq is not None and same_repo(hq, session.repo)


def own_squad(session: Context) -> OwnSquad:
    text = read_text(session.files, MANIFEST.path)
    manifest = None if text is None else MANIFEST.parse(text)
    settings, hq = session.config.fleet, headquarters(session)
    return OwnSquad(
        session.github, session.gate, settings, session.repo, manifest, hq, session.files
    )


def delegator_for(session: Context, orgs: Sequence[str] = (), *, via_hq: bool = False) -> Delegator:
    """With `via_hq`, the squads that HQ lists can be named too."""

    @cache
    def known() -> SquadDirectory:
        ours = directory(session, orgs)
        if not via_hq or (hq := headquarters(session)) is None:
            return ours
        theirs = discovery_for(session, RepoFiles(session.github, hq)).children()
        squads, problems = ours.squads + theirs.squads, ours.problems + theirs.problems
        return SquadDirectory.of(squads, problems, ours.complete and theirs.complete)

    return Delegator(own_squad(session), known, partial(_decisions_affecting, session.files))


def may_start(session: Context, issue: Issue) -> trust.TrustVerdict:
    return trust.check_trust(session.github, session.config.fleet, issue)


def route_pending(session: Context) -> list[RoutingResult]:
    return _router(session).route_pending() if is_headquarters(session) else []


def route(session: Context, issue: Issue) -> RoutingResult | None:
    return _router(session).route(issue) if is_headquarters(session) else None


def offer_skill(session: Context, order: sharing.SkillOffer) -> sharing.OfferResult:
    skill = sharing.read_skill(session.root, order.skill)
    squad = directory(session, order.orgs).find(order.squad)
    target = targets.confirm_target(session.github, squad, order.squad)
    return sharing.offer_skill(own_squad(session), target, skill, order)


def check_peers(session: Context) -> list[PeerCheck]:
    """HQ, every squad that a file lists, and one for each organisation that is searched."""
    found, hq = directory(session), headquarters(session)
    others = [squad for squad in found.squads if not same_repo(squad.repo, session.repo)]
    samples = {s.repo.partition("/")[0]: s for s in reversed(others) if s.source == "org"}
    peers = {s.repo.casefold(): (s.name, s.repo) for s in others if s.source != "org"}
    peers |= {squad.repo.casefold(): (squad.name, squad.repo) for squad in samples.values()}
    if hq and not is_headquarters(session):
        peers.setdefault(hq.casefold(), ("HQ", hq))
    checks = [check_peer(session.github, *peer) for peer in peers.values()]
    return checks + [PeerCheck("discovery", "", False, problem) for problem in found.problems]


def _read_fleet_file(files: Files) -> FleetFile:
    text = (read_text(files, FLEET.path) or "").strip()
    return FLEET.salvage(text)[0] if text else FleetFile()


def _router(session: Context) -> HqRouter:
    sender = delegator_for(session)
    ours = sender.home.manifest.contact.labels if sender.home.manifest else ()
    reserved = [*ours, *session.config.fleet.urgent_labels]
    children = _read_fleet_file(session.files).children
    return HqRouter(sender, RoutingTable(session.repo, sender.directory, children, reserved))


def _decisions_affecting(files: Files, squad: DiscoveredSquad) -> list[SharedDecision]:
    entries = reversed(read_decisions(project_layer(files)))
    only_it = SquadDirectory([squad])
    return [
        SharedDecision.for_others(entry.title, entry.text)
        for entry in sorted(entries, key=lambda entry: entry.date, reverse=True)
        if any(only_it.named(name) for name in affected_squads(entry))
    ]
