"""Checks a request from every side before anything is sent."""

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
    home: OwnSquad
    directory: Callable[[], SquadDirectory]
    decisions: Callable[[DiscoveredSquad], list[SharedDecision]]
    """Those of ours that affect a squad, newest first."""

    def delegate(self, request: DelegationRequest) -> SentDelegation:
        return send_delegation(self.home, self.check(request, escalate=True))

    def check(self, request: DelegationRequest, *, escalate: bool = False) -> DelegationPlan:
        """Writes nothing, but for the escalation of a broken chain if that is asked for."""
        home = self.home
        self._check_text(request)
        timeout = _timeout(request.timeout or home.settings.timeout)
        target = self._target(request)
        parent = self._parent(request)
        try:
            step = ChainStep(target.squad.name, target.repo) if target else ChainStep("HQ", "")
            escalation.check_chain(
                home, escalation.path_so_far(home, parent, self.directory()), step
            )
        except ChainRefused as broken:
            raise escalation.escalate_refusal(home, broken) if escalate else broken from None
        receiver = self._receiver(request, target)
        self._check_privacy(request, [receiver, target.facts] if target else [receiver])
        if target and not request.via_hq:
            self._check_naming(target, request)
        direct = target.squad.manifest.contact.labels if target and not request.via_hq else ()
        wanted = [labels.ROUTE] if request.via_hq else labels.harmless_labels(direct)[:MAX_LABELS]
        origin = parent.id if parent else home.facts.id
        words = " ".join(request.text.split())
        key = digest(origin, receiver.id, target and target.facts.id, words, *request.criteria)
        decisions = self._decisions(target)
        return DelegationPlan(
            request,
            key,
            target,
            receiver,
            [labels.CROSS_SQUAD, *wanted],
            parent,
            decisions,
            timeout,
        )

    def _check_text(self, request: DelegationRequest) -> None:
        text = "\n".join([request.text, *request.criteria])
        if not request.summary:
            raise BadInput("The request is empty. Say what the other squad should do.")
        if len(text) > MAX_TEXT:
            raise BadInput(f"The request is longer than {MAX_TEXT:,} characters. Shorten it.")
        self.home.screen(text, "The request")
        if manifest := self.home.manifest:
            self.home.screen("\n".join(manifest.capabilities), "Our manifest")

    def _target(self, request: DelegationRequest) -> TargetSquad | None:
        home = self.home
        if request.via_hq and not request.squad:
            return None
        directory = self.directory()
        if home.manifest and not directory.named(request.squad):
            ourselves = DiscoveredSquad(home.manifest, "", home.repo)
            if SquadDirectory([ourselves]).named(request.squad):
                return TargetSquad(ourselves, home.facts)
        return targets.confirm_target(home.github, directory.find(request.squad), request.squad)

    def _parent(self, request: DelegationRequest) -> Issue | None:
        home = self.home
        if request.act is None and home.facts.can_push is False:
            login = people.our_login(home.github, home.repo)
            if not login.endswith("[bot]"):
                raise Refused(f"Only a writer of {home.repo} may delegate, and {login} is not one.")
        if request.parent is None:
            if not home.facts.has_issues:
                raise BadInput(f"{home.repo} needs issues to track a delegation. Turn them on.")
            return None
        parent = issues.get(home.github, request.parent)
        if parent.is_pull_request or not same_repo(parent.ref.repo, home.facts.name):
            raise BadInput(f"{parent.ref} is not an issue of {home.repo}. Name one of ours.")
        if not parent.is_open:
            raise BadInput(f"{parent.ref} is closed. Reopen it, or delegate from another issue.")
        return parent

    def _receiver(self, request: DelegationRequest, target: TargetSquad | None) -> Repository:
        home = self.home
        if target:
            target.require("issues")
            if target.facts.id == home.facts.id:
                raise Refused(f"{target.repo} is this repository. Choose another squad.")
            if not request.via_hq:
                return target.facts
        if home.hq is None:
            raise BadInput("There is no HQ. Set `hq` under [fleet], or in .squad/fleet.json.")
        hq = repositories.get(home.github, home.hq)
        if hq.id in {home.facts.id, target and target.facts.id}:
            raise BadInput(f"{hq.name} is HQ itself. Leave out --via-hq.")
        targets.require_open(hq)
        return hq

    def _check_privacy(self, request: DelegationRequest, readers: list[Repository]) -> None:
        for reader in readers:
            self.home.keep_private(reader, public=request.public)
            if request.relayed and not (request.relayed.shareable or reader.private):
                raise Refused(
                    f"This came from a private repository and {reader.name} is public. "
                    "Its sender can delegate it again with --public."
                )

    def _check_naming(self, target: TargetSquad, request: DelegationRequest) -> None:
        """The parent must link to its child, for people and for the poll."""
        if not (request.public or self.home.may_name(target.facts, target.squad.repo)):
            raise Refused(
                f"{self.home.repo} is public, and its issue would name a private repository, so "
                "nothing was sent. If all may know that name, pass --public, or list the squad as "
                "owner/name with `squad registry add`."
            )

    def _decisions(self, target: TargetSquad | None) -> list[SharedDecision]:
        decisions = self.decisions(target.squad)[:MAX_DECISIONS] if target else []
        for decision in decisions:
            self.home.screen(f"{decision.title}\n{decision.text}", f"Decision {decision.title!r}")
        return decisions


def _timeout(text: str) -> timedelta:
    try:
        if timeout := parse_duration(text):
            return timeout
    except ValueError as error:
        raise BadInput(f"The timeout {error}.") from error
    raise BadInput("The timeout must be longer than zero.")
