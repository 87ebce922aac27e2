"""Gets an answer to a request: at a terminal if there is one, else on GitHub."""

import threading
from collections.abc import Callable
from dataclasses import dataclass

from squad_fleet.core.errors import BadInput, Refused
from squad_fleet.core.gate import AwaitingApproval, PolicyAction
from squad_fleet.core.host import Host
from squad_fleet.governance.approvals.answers import apply_answers
from squad_fleet.governance.approvals.comments import ApprovalComments
from squad_fleet.governance.approvals.requests import ApprovalRequest, ApprovalStore
from squad_fleet.governance.approvals.showing import displayed_content
from squad_fleet.governance.approvals.slack import SlackNotifier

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
