"""Holds each outward action to the strictest policy of the squads that govern it."""

import threading
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace

from squad_fleet.core import escape
from squad_fleet.core.errors import BadInput, Refused
from squad_fleet.core.gate import AwaitingApproval, Denied, PolicyAction, happens_each_time
from squad_fleet.core.host import Host
from squad_fleet.core.text import shorten
from squad_fleet.governance.approvals.comments import ApprovalComments, displayed_content
from squad_fleet.governance.approvals.requests import ApprovalRequest, ApprovalStore, digest_of
from squad_fleet.governance.approvals.slack import SlackNotifier
from squad_fleet.governance.definitions.policy import Policy, strictest
from squad_fleet.governance.rules import Rules
from squad_fleet.governance.settings import Level

AT_A_TERMINAL = "(terminal)"
_ONE_QUESTION_AT_A_TIME = threading.Lock()


@dataclass(frozen=True)
class PolicyGate:
    """The `Gate` of a project whose squads have a policy.

    `requests` and `comments` are only called when needed: they want a repository and GitHub.
    """

    host: Host
    rules: Rules
    squad: str | None
    requests: Callable[[], ApprovalStore]
    comments: Callable[[], ApprovalComments]

    @contextmanager
    def permit(self, action: PolicyAction) -> Iterator[None]:
        """Let the block run if the policy or a person allows the action, and record that it did."""
        level, earlier = self._assess(action)
        if level in {"auto", "notify"}:
            yield
            if level == "notify":
                self._notify(action, earlier)
        elif happens_each_time(action.name):
            # Used up beforehand, since a crash must not let it happen twice.
            while not self._mark_done(self._require_approval(action, level, earlier)):
                level, earlier = self._assess(action)
            yield
        else:
            request = self._require_approval(action, level, earlier)
            yield
            if request.state != "done":
                self._mark_done(request)

    def _mark_done(self, request: ApprovalRequest) -> bool:
        """Use up an approval. Returns False if another job has used it first."""
        return self.requests().advance(request, "done")[1]

    def _assess(self, action: PolicyAction) -> tuple[Level, ApprovalRequest | None]:
        level = self._level(action)
        if level == "auto" and all(policy.thresholds.spend is None for policy in self._policies):
            return level, None
        earlier = self.requests().for_digest(digest_of(action, self.squad))
        if earlier and earlier.state != "done":
            # A rerun has spent less than the run that asked, and must not slip through for that.
            level = strictest(level, self._level(replace(action, cost_usd=earlier.cost_usd)))
        return level, earlier

    def _level(self, action: PolicyAction) -> Level:
        unlisted = self.rules.settings.unlisted
        return strictest(*(policy.level_for(action, unlisted) for policy in self._policies))

    def _require_approval(
        self, action: PolicyAction, level: Level, earlier: ApprovalRequest | None
    ) -> ApprovalRequest:
        if earlier and earlier.applies(level, self.host.clock.now()):
            request = self._ask_again(action, earlier)
        else:
            request = self._ask_new(action, self._new_request(action, level, earlier))
        if request.state not in {"approved", "done"}:
            raise Denied(
                f"{action.name} was denied by {request.by} (request {request.name}). Change the "
                f"work, or ask again after {request.expires:%Y-%m-%d}."
            )
        return request

    def _ask_new(self, action: PolicyAction, draft: ApprovalRequest) -> ApprovalRequest:
        """Store a new request and ask for its answer: at a terminal, or else on GitHub."""
        if self.host.interactive:
            self._prompt(action, draft)
            # Whether others may read the repository is not known here.
            hidden = {"summary": "", "resume": {}} if action.private else {}
            answer = {"state": "approved", "by": AT_A_TERMINAL}
            return self.requests().open(draft.model_copy(update=answer | hidden))
        try:
            self.comments().content_parts(action)
        except BadInput as error:
            raise Refused(
                f"{action.name} needs approval. Run the command in a terminal, which will ask "
                f"you, or let it ask on GitHub: {error}"
            ) from error
        return self._ask_again(action, self.requests().open(draft))

    def _ask_again(self, action: PolicyAction, request: ApprovalRequest) -> ApprovalRequest:
        """Return a stored request once it is answered. Raises AwaitingApproval until then."""
        if request.state == "done" or request.by == AT_A_TERMINAL:
            return request
        comments = self.comments()
        issue, url = comments.ask(request, comments.content_parts(action))
        request = comments.apply_answers(request, issue)
        if request.is_open and self.host.interactive:
            self._prompt(action, request)
            request, _ = self.requests().advance(request, "approved", AT_A_TERMINAL)
        if not request.is_open:
            comments.conclude(request)
            return request
        news = f"{request.action} in {comments.repo} waits for approval: {request.summary}"
        if request.state == "asked" and self._slack.notify(news, url, ping=True):
            self.requests().advance(request, "announced")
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

    def _notify(self, action: PolicyAction, earlier: ApprovalRequest | None) -> None:
        if earlier and earlier.state == "done" and not happens_each_time(action.name):
            return
        done = self._new_request(action, "notify", earlier).model_copy(update={"state": "done"})
        self.host.progress(f"Notice of {action.name}: {done.summary}")
        if action.private:
            done = done.model_copy(update={"summary": ""})
        if action.issue:
            self.comments().post_once(action.issue, done, "notice")
        self._slack.notify(f"{action.name} went ahead. {done.summary}")
        self.requests().open(done.model_copy(update={"resume": {}}))

    def _new_request(
        self, action: PolicyAction, level: Level, earlier: ApprovalRequest | None
    ) -> ApprovalRequest:
        resume = "\n".join(action.resume.values())
        self.host.secrets.refuse(resume, f"The request for {action.name}")
        return ApprovalRequest(
            id=uuid.uuid4().hex,
            at=self.host.clock.now(),
            digest=digest_of(action, self.squad),
            round=earlier.round + 1 if earlier else 1,
            state="asked",
            action=action.name,
            level=level,
            summary=shorten(escape.one_line(self.host.secrets.redact(action.summary)), 200),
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
