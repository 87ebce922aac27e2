"""Asks for approval on GitHub, and turns a writer's reply into a decision.

A request is a comment on the work's issue, or else an issue of its own.
"""

import logging
import unicodedata
from dataclasses import dataclass
from datetime import timedelta
from functools import cached_property

from squad_fleet.core.errors import Refused
from squad_fleet.core.escape import fenced
from squad_fleet.core.gate import PolicyAction
from squad_fleet.core.log import suppressed
from squad_fleet.core.repos import IssueRef
from squad_fleet.core.secrets import Secrets
from squad_fleet.core.templates import render
from squad_fleet.github import comments, issues, people, repositories
from squad_fleet.github.client import GitHub
from squad_fleet.github.errors import NotFound
from squad_fleet.github.labels import LabelsDropped
from squad_fleet.github.markers import Marker
from squad_fleet.github.models import Comment, Issue, IssueOrPull
from squad_fleet.github.slash_commands import ApprovalAnswer, approval_answer_in
from squad_fleet.governance.approvals.requests import ApprovalRequest, ApprovalStore

LABEL = "squad:approval"
_PART_SIZE = 60_000
_MAX_PARTS = 20
_TIME_TO_ACT = timedelta(minutes=15)

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class ApprovalComments:
    """The comments and issues through which one repository's writers are asked."""

    requests: ApprovalStore
    github: GitHub
    repo: str

    @cached_property
    def _is_private(self) -> bool:
        return repositories.get(self.github, self.repo).private

    def content_parts(self, action: PolicyAction) -> list[str]:
        """Return the action's content, one part for each comment.

        Raises Refused if it is private or too long: what cannot be shown cannot be approved here.
        """
        parts = split_for_comments(displayed_content(action.content, self.github.host.secrets))
        if not parts or (action.private and not self._is_private):
            cause = f"it is private and {self.repo} is public" if parts else "it is too long"
            raise Refused(
                f"{action.name} needs approval, which cannot be asked for on GitHub: {cause}. "
                "Run the command in a terminal, which will ask you."
            )
        return parts

    def ask(self, request: ApprovalRequest, parts: list[str]) -> tuple[int, str]:
        """Post a request once, and return the issue to answer on and the request's URL."""
        text = render("governance", "request", request=request, parts=parts)
        marker = Marker("approval", request.name)
        if request.issue:
            thread = IssueRef(self.repo, request.issue)
            url = comments.upsert(self.github, thread, marker, text, edit=False).url
        else:
            issue = self._ensure_issue(marker, f"Approve {request.action}: {request.summary}", text)
            thread, url = issue.ref, issue.url
        for number, part in enumerate(parts[1:], 2):
            self.post_once(thread.number, request, "part", number, part=part, count=len(parts))
        return thread.number, url

    def apply_comment(self, issue: int, event: Comment) -> ApprovalRequest | None:
        """Decide the request that a new comment answers, and return it if the comment approves it.

        The event may come late or twice, so the comment is read again.
        """
        typed = approval_answer_in(event.body)
        if not typed or not self._may_answer(event.author):
            return None
        request = self.requests.named(typed.request)
        if not request or not self._is_pending(request):
            return None
        answers = self._list_answers(issue)
        if not any(comment.id == event.id and answer == typed for comment, answer in answers):
            return None
        request = self._decide(request, answers)
        if request.is_open:
            self.post_once(issue, request, "unconfirmed")
            return None
        self.conclude(request)
        is_approved = request.state == "approved" and _is_full_approval(typed, request)
        return request if is_approved else None

    def apply_answers(self, request: ApprovalRequest, issue: int) -> ApprovalRequest:
        """Decide a request by the comments on `issue`, whose events may never have arrived."""
        return self._decide(request, self._list_answers(issue))

    def apply_missed_answers(self) -> list[ApprovalRequest]:
        """Apply the answers whose event was lost or whose job died, and return what is approved."""
        # A later request for the same work replaces an earlier one, which will never be done.
        latest = {(r.issue, *sorted(r.resume.items())): r for r in self.requests.recently_asked()}
        now, due = self.requests.clock.now(), []
        for request in latest.values():
            is_being_acted_on = not request.is_open and now - request.at < _TIME_TO_ACT
            if self._is_pending(request) and not is_being_acted_on:
                with suppressed(NotFound, because="its issue has been deleted"):
                    due.append(self._apply_and_conclude(request))
        return [request for request in due if request.state == "approved"]

    def post_once(
        self, issue: int, request: ApprovalRequest, what: str, number: int = 0, **values: object
    ) -> None:
        """Comment with the template `request_<what>`, unless that comment is already there."""
        text = render("governance", f"request_{what}", request=request, number=number, **values)
        marker = Marker(f"approval-{what}", f"{request.name}/{number}")
        comments.upsert(self.github, IssueRef(self.repo, issue), marker, text, edit=False)

    def conclude(self, request: ApprovalRequest) -> None:
        """Show that the answer has arrived: close the request's own issue, or note a denial."""
        denied = request.state == "denied"
        if not request.issue:
            for issue in self._issues_of(request):
                issues.close(self.github, issue, "not_planned" if denied else "completed")
        elif denied:
            self.post_once(request.issue, request, "denied")

    def _is_pending(self, request: ApprovalRequest) -> bool:
        return request.state != "done" and request.applies(request.level, self.requests.clock.now())

    def _may_answer(self, login: str) -> bool:
        return people.is_writer(self.github, self.repo, login)  # no bot may, even a trusted one

    def _list_answers(self, issue: int) -> list[tuple[Comment, ApprovalAnswer]]:
        """Fetch every unedited approval and denial on the issue, oldest first, from whomever."""
        return [
            (comment, answer)
            for comment in comments.list_comments(self.github, IssueRef(self.repo, issue))
            if comment.created_at == comment.updated_at
            and (answer := approval_answer_in(comment.body))
        ]

    def _decide(
        self, request: ApprovalRequest, answers: list[tuple[Comment, ApprovalAnswer]]
    ) -> ApprovalRequest:
        """Store the writers' verdict. A denial outweighs an approval that has not been acted on."""
        valid = [
            (typed.approves, comment.author)
            for comment, typed in answers
            if typed.request == request.name
            and (not typed.approves or _is_full_approval(typed, request))
            and self._may_answer(comment.author)
        ]
        if not valid:
            return request
        approves, by = min(valid, key=lambda answer: answer[0])
        return self.requests.advance(request, "approved" if approves else "denied", by)[0]

    def _apply_and_conclude(self, request: ApprovalRequest) -> ApprovalRequest:
        # There is no thread if the request's own issue was never opened, or is closed.
        if thread := request.issue or next((i.number for i in self._issues_of(request)), None):
            request = self.apply_answers(request, thread)
            if not request.is_open:
                self.conclude(request)
        return request

    def _issues_of(self, request: ApprovalRequest) -> list[Issue]:
        return issues.find(self.github, self.repo, Marker("approval", request.name), [LABEL])

    def _ensure_issue(self, marker: Marker, title: str, text: str) -> IssueOrPull:
        github, repo = self.github, self.repo
        try:
            return issues.ensure_issue(github, repo, marker, title, text, [LABEL], "all")[0]
        except LabelsDropped as dropped:
            _log.debug("Ignored %r: the issue is also found by its author", dropped)
            return dropped.issue


def displayed_content(content: str, secrets: Secrets) -> str:
    """Redact secrets, and spell out characters that would be invisible or reorder the text."""
    characters = set(content) - set("\n\t")
    hidden = {c for c in characters if unicodedata.category(c) in {"Cc", "Cf", "Cs"}}
    return secrets.redact(content).translate({ord(c): ascii(c)[1:-1] for c in hidden})


def split_for_comments(text: str) -> list[str]:
    """Split `text` into parts that each fit a comment. Returns none if it needs too many."""
    parts: list[str] = []
    while text or not parts:
        size = _PART_SIZE
        # A long run of backticks widens the fence.
        while len(fenced(text[:size])) > _PART_SIZE + 100:
            size //= 2
        if len(text) > size:
            size = text.rfind("\n", size // 2, size) + 1 or size
        parts.append(text[:size])
        text = text[size:]
        if len(parts) > _MAX_PARTS:
            return []
    return parts


def _is_full_approval(typed: ApprovalAnswer, request: ApprovalRequest) -> bool:
    return typed.approves and (request.level != "confirm" or typed.typed_action == request.action)
