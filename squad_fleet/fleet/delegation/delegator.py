"""Checks a request to delegate, before anything is sent."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import timedelta

from squad_fleet.core.errors import BadInput, Refused
from squad_fleet.core.repos import same_repo
from squad_fleet.core.text import parse_duration
from squad_fleet.fleet import labels
from squad_fleet.fleet.delegation import escalation, targets
from squad_fleet.fleet.delegation.escalation import ChainRefused, ChainStep
from squad_fleet.fleet.delegation.records import digest
from squad_fleet.fleet.delegation.request import DelegationPlan, DelegationRequest, SharedDecision
from squad_fleet.fleet.delegation.sending import SentDelegation, send_delegation
from squad_fleet.fleet.delegation.targets import TargetSquad
from squad_fleet.fleet.discovery.directory import DiscoveredSquad, SquadDirectory
from squad_fleet.fleet.own_squad import OwnSquad
from squad_fleet.github import issues, people, repositories
from squad_fleet.github.models import Issue, Repository

MAX_TEXT = 40_000
MAX_DECISIONS = 10
MAX_LABELS = 10


@dataclass(frozen=True)
class Delegator:
    """Turns requests into checked plans, and sends them."""

    own: OwnSquad
    directory: Callable[[], SquadDirectory]
    decisions: Callable[[DiscoveredSquad], list[SharedDecision]]
    """Lists our decisions that affect a squad, newest first."""

    def delegate(self, request: DelegationRequest) -> SentDelegation:
        """Check a request and send it. A refused chain is escalated to HQ."""
        return send_delegation(self.own, self.check(request, escalate=True))

    def check(self, request: DelegationRequest, *, escalate: bool = False) -> DelegationPlan:
        """Check a request's text, target, parent, chain and privacy, and plan its issue.

        Nothing is written, but for the escalation of a refused chain if that is asked for.
        """
        own = self.own
        self._check_text(request)
        timeout = _timeout(request.timeout or own.settings.timeout)
        target = self._target(request)
        parent = self._parent(request)
        step = ChainStep(target.squad.name, target.repo) if target else ChainStep("HQ", "")
        try:
            escalation.check_chain(own, parent, step, self.directory())
        except ChainRefused as refusal:
            raise escalation.escalate_refusal(own, refusal) if escalate else refusal from None
        receiver = self._receiver(request, target)
        self._check_privacy(request, [receiver, target.repository] if target else [receiver])
        wanted = [labels.CROSS_SQUAD]
        if request.via_hq:
            wanted.append(labels.ROUTE)
        elif target:
            self._check_naming(target, request)
            wanted += labels.harmless_labels(target.squad.manifest.contact.labels)[:MAX_LABELS]
        origin = parent.id if parent else own.repository.id
        words = " ".join(request.text.split())
        key = digest(origin, receiver.id, target and target.repository.id, words, *request.criteria)
        decisions = self._decisions(target)
        return DelegationPlan(request, key, target, receiver, wanted, parent, decisions, timeout)

    def _check_text(self, request: DelegationRequest) -> None:
        text = "\n".join([request.text, *request.criteria])
        if not request.summary:
            raise BadInput("The request is empty. Say what the other squad should do.")
        if len(text) > MAX_TEXT:
            raise BadInput(f"The request is longer than {MAX_TEXT:,} characters. Shorten it.")
        self.own.refuse_sensitive(text, "The request")
        if manifest := self.own.manifest:
            self.own.refuse_sensitive("\n".join(manifest.capabilities), "Our manifest")

    def _target(self, request: DelegationRequest) -> TargetSquad | None:
        own = self.own
        if request.via_hq and not request.squad:
            return None
        directory = self.directory()
        if own.manifest and not directory.named(request.squad):
            ourselves = DiscoveredSquad(own.manifest, "", own.repo)
            if SquadDirectory([ourselves]).named(request.squad):
                return TargetSquad(ourselves, own.repository)
        return targets.confirm_target(own.github, directory.find(request.squad), request.squad)

    def _parent(self, request: DelegationRequest) -> Issue | None:
        own = self.own
        if request.act is None and own.repository.can_push is False:
            login = people.our_login(own.github, own.repo)
            if not login.endswith("[bot]"):
                raise Refused(f"Only a writer of {own.repo} may delegate, and {login} is not one.")
        if request.parent is None:
            if not own.repository.has_issues:
                raise BadInput(f"{own.repo} needs issues to track a delegation. Turn them on.")
            return None
        parent = issues.get(own.github, request.parent)
        if parent.is_pull_request or not same_repo(parent.ref.repo, own.repository.name):
            raise BadInput(f"{parent.ref} is not an issue of {own.repo}. Name one of ours.")
        if not parent.is_open:
            raise BadInput(f"{parent.ref} is closed. Reopen it, or delegate from another issue.")
        return parent

    def _receiver(self, request: DelegationRequest, target: TargetSquad | None) -> Repository:
        own = self.own
        if target:
            target.require("issues")
            if target.repository.id == own.repository.id:
                raise Refused(f"{target.repo} is this repository. Choose another squad.")
            if not request.via_hq:
                return target.repository
        if own.hq is None:
            raise BadInput("There is no HQ. Set `hq` under [fleet], or in .squad/fleet.json.")
        hq = repositories.get(own.github, own.hq)
        if hq.id in {own.repository.id, target and target.repository.id}:
            raise BadInput(f"{hq.name} is HQ itself. Leave out --via-hq.")
        targets.require_open(hq)
        return hq

    def _check_privacy(self, request: DelegationRequest, readers: list[Repository]) -> None:
        for reader in readers:
            self.own.refuse_if_public(reader, public=request.public)
            if request.relayed and not (request.relayed.shareable or reader.private):
                raise Refused(
                    f"This came from a private repository and {reader.name} is public. "
                    "Its sender can delegate it again with --public."
                )

    def _check_naming(self, target: TargetSquad, request: DelegationRequest) -> None:
        """Refuse a target that our issue may not name: a parent must link to its child."""
        if not (request.public or self.own.may_name(target.repository, target.squad.repo)):
            raise Refused(
                f"{self.own.repo} is public, and its issue would name a private repository, so "
                "nothing was sent. If all may know that name, pass --public, or list the squad as "
                "owner/name with `squad registry add`."
            )

    def _decisions(self, target: TargetSquad | None) -> list[SharedDecision]:
        decisions = self.decisions(target.squad)[:MAX_DECISIONS] if target else []
        for decision in decisions:
            self.own.refuse_sensitive(
                f"{decision.title}\n{decision.text}", f"Decision {decision.title!r}"
            )
        return decisions


def _timeout(text: str) -> timedelta:
    try:
        if timeout := parse_duration(text):
            return timeout
    except ValueError as error:
        raise BadInput(f"The timeout {error}.") from error
    raise BadInput("The timeout must be longer than zero.")
