"""Holds each outward action to the strictest policy of the squads that govern it."""

import threading
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace

from squad_fleet.core.errors import BadInput, Refused
from squad_fleet.core.escape import one_line
from squad_fleet.core.gate import AwaitingApproval, Denied, PolicyAction, happens_each_time
from squad_fleet.core.host import Host
from squad_fleet.core.text import shorten
from squad_fleet.governance.approvals.answers import apply_answers
from squad_fleet.governance.approvals.comments import ApprovalComments, displayed_content
from squad_fleet.governance.approvals.requests import (
    ANSWER_LIFETIME,
    ApprovalRequest,
    ApprovalStore,
    digest_of,
)
from squad_fleet.governance.approvals.slack import SlackNotifier
from squad_fleet.governance.definitions.policy import Policy, strictest
from squad_fleet.governance.rules import Rules
from squad_fleet.governance.settings import Level


@dataclass(frozen=True)
class PolicyGate:
    """`requests` and `desk` are only called when needed: they want a repository and GitHub."""

    host: Host
    rules: Rules
    squad: str | None
    requests: Callable[[], ApprovalStore]
    desk: Callable[[], ApprovalComments]

    @contextmanager
    def permit(self, action: PolicyAction) -> Iterator[None]:
        level, earlier = self._assess(action)
        if level in {"auto", "notify"}:
            yield
            if level == "notify":
                self._notify(action, earlier)
        elif happens_each_time(action.name):
            # Used up beforehand, since a crash must not let it happen twice.
            while not self.requests().advance(self._approval(action, level, earlier), "done")[1]:
                level, earlier = self._assess(action)
            yield
        else:
            request = self._approval(action, level, earlier)
            yield
            if request.state != "done":
                self.requests().advance(request, "done")

    def _assess(self, action: PolicyAction) -> tuple[Level, ApprovalRequest | None]:
        level = self._level(action)
        if level == "auto" and all(policy.thresholds.spend is None for policy in self._policies):
            return level, None
        earlier = self.requests().about(digest_of(action, self.squad))
        if earlier and earlier.state != "done":
            # A rerun has spent less than the run that asked, and must not slip through for that.
            level = strictest(level, self._level(replace(action, cost_usd=earlier.cost_usd)))
        return level, earlier

    def _level(self, action: PolicyAction) -> Level:
        unlisted = self.rules.settings.unlisted
        return strictest(*(policy.level_for(action, unlisted) for policy in self._policies))

    def _approval(
        self, action: PolicyAction, level: Level, earlier: ApprovalRequest | None
    ) -> ApprovalRequest:
        asking = ApprovalPrompter(self.host, self.requests(), self.desk, self._slack)
        if earlier and earlier.stands(level, self.host.clock.now()):
            request = asking.again(action, earlier)
        else:
            request = asking.anew(action, self._draft(action, level, earlier))
        if request.state not in {"approved", "done"}:
            raise Denied(
                f"{action.name} was denied by {request.by} (request {request.name}). Change the "
                f"work, or ask again after {request.at + ANSWER_LIFETIME:%Y-%m-%d}."
            )
        return request

    def _notify(self, action: PolicyAction, earlier: ApprovalRequest | None) -> None:
        if earlier and earlier.state == "done" and not happens_each_time(action.name):
            return
        done = self._draft(action, "notify", earlier).model_copy(update={"state": "done"})
        self.host.progress(f"Notice of {action.name}: {done.summary}")
        if action.private:
            done = done.model_copy(update={"summary": ""})
        if action.issue:
            self.desk().say(action.issue, done, "notice")
        self._slack.tell(f"{action.name} went ahead. {done.summary}")
        self.requests().open(done.model_copy(update={"resume": {}}))

    def _draft(
        self, action: PolicyAction, level: Level, earlier: ApprovalRequest | None
    ) -> ApprovalRequest:
        self.host.secrets.refuse(
            "\n".join(action.resume.values()), f"The request for {action.name}"
        )
        return ApprovalRequest(
            id=uuid.uuid4().hex,
            at=self.host.clock.now(),
            digest=digest_of(action, self.squad),
            round=earlier.round + 1 if earlier else 1,
            state="asked",
            action=action.name,
            level=level,
            summary=shorten(one_line(self.host.secrets.redact(action.summary)), 200),
            issue=action.issue,
            squad=self.squad,
            cost_usd=action.cost_usd,
            resume=dict(action.resume),
        )

    @property
    def _policies(self) -> list[Policy]:
        return [squad.policy for squad in self.rules.governing(self.squad) if squad.policy]

    @property
    def _slack(self) -> SlackNotifier:
        return SlackNotifier(self.host, self.rules.settings.slack, self.rules.governing(self.squad))


# SEAM: Gets an answer to a request: at a terminal if there is one, else on GitHub.
AT_A_TERMINAL = "(terminal)"
_ONE_QUESTION_AT_A_TIME = threading.Lock()


@dataclass(frozen=True)
class ApprovalPrompter:
    host: Host
    requests: ApprovalStore
    desk: Callable[[], ApprovalComments]
    slack: SlackNotifier

    def anew(self, action: PolicyAction, draft: ApprovalRequest) -> ApprovalRequest:
        if self.host.interactive:
            self._prompt(action, draft)
            # Whether others may read the repository is not known here.
            hidden = {"summary": "", "resume": {}} if action.private else {}
            answer = {"state": "approved", "by": AT_A_TERMINAL}
            return self.requests.open(draft.model_copy(update=answer | hidden))
        try:
            self.desk().check_room(action)
        except BadInput as error:
            raise Refused(
                f"{action.name} needs approval. Run the command in a terminal, which will ask "
                f"you, or let it ask on GitHub: {error}"
            ) from error
        return self.again(action, self.requests.open(draft))

    def again(self, action: PolicyAction, request: ApprovalRequest) -> ApprovalRequest:
        """The request once it is answered. Raises AwaitingApproval until then."""
        if request.state == "done" or request.by == AT_A_TERMINAL:
            return request
        desk = self.desk()
        issue, url = desk.ask(request, desk.check_room(action))
        request = apply_answers(self.requests, desk, request, issue)
        if request.is_open and self.host.interactive:
            self._prompt(action, request)
            request, _ = self.requests.advance(request, "approved", AT_A_TERMINAL)
        if not request.is_open:
            desk.conclude(request)
            return request
        news = f"{request.action} in {desk.repo} waits for approval: {request.summary}"
        if request.state == "asked" and self.slack.tell(news, url, ping=True):
            self.requests.advance(request, "announced")
        raise AwaitingApproval(
            f"{request.action} waits for approval. A writer can say `{request.approval}` at {url}"
        )

    def _prompt(self, action: PolicyAction, request: ApprovalRequest) -> None:
        host = self.host
        with _ONE_QUESTION_AT_A_TIME:
            host.progress(f"{displayed_content(action.content, host.secrets)}\n\n{request.summary}")
            if request.level == "confirm":
                agreed = host.ask(f"Type {request.action} to allow it:").lower() == request.action
            else:
                agreed = host.confirm(f"Allow {request.action}?")
        if not agreed:
            raise Refused(f"{request.action} was not approved. Run the command again to be asked.")
