"""Where people are asked on GitHub: a comment on the work's issue, or an issue of its own."""

import unicodedata
from dataclasses import dataclass
from functools import cached_property

from squad_fleet.core.errors import Refused
from squad_fleet.core.escape import fenced
from squad_fleet.core.gate import PolicyAction
from squad_fleet.core.repos import IssueRef
from squad_fleet.core.secrets import Secrets
from squad_fleet.core.templates import render
from squad_fleet.github import comments, issues, people, repositories
from squad_fleet.github.client import GitHub
from squad_fleet.github.labels import LabelsDropped
from squad_fleet.github.markers import Marker
from squad_fleet.github.models import Comment, Issue, IssueOrPull
from squad_fleet.github.slash_commands import ApprovalAnswer, approval_answer_in
from squad_fleet.governance.approvals.requests import ApprovalRequest

LABEL = "squad:approval"


@dataclass(frozen=True)
class ApprovalComments:
    github: GitHub
    repo: str

    @cached_property
    def _is_private(self) -> bool:
        return repositories.get(self.github, self.repo).private

    def may_show(self, action: PolicyAction) -> bool:
        return not action.private or self._is_private

    def check_room(self, action: PolicyAction) -> list[str]:
        """The content, a part for each comment. What cannot be shown cannot be approved here."""
        parts = split_for_comments(displayed_content(action.content, self.github.host.secrets))
        if not parts or not self.may_show(action):
            cause = f"it is private and {self.repo} is public" if parts else "it is too long"
            raise Refused(
                f"{action.name} needs approval, which cannot be asked for on GitHub: {cause}. "
                "Run the command in a terminal, which will ask you."
            )
        return parts

    def ask(self, request: ApprovalRequest, parts: list[str]) -> tuple[int, str]:
        """The number of the issue on which the answer is expected, and the request's address."""
        text = render("governance", "request", request=request, parts=parts)
        marker = Marker("approval", request.name)
        if request.issue:
            thread = IssueRef(self.repo, request.issue)
            url = comments.upsert(self.github, thread, marker, text, edit=False).url
        else:
            own = self._own_issue(marker, f"Approve {request.action}: {request.summary}", text)
            thread, url = own.ref, own.url
        for number, part in enumerate(parts[1:], 2):
            self.say(thread.number, request, "part", number, part=part, count=len(parts))
        return thread.number, url

    def thread_of(self, request: ApprovalRequest) -> int | None:
        """Where its answer is expected; None if that issue was never opened, or is closed."""
        return request.issue or next((own.number for own in self._own_issues(request)), None)

    def answers(self, issue: int) -> list[tuple[Comment, ApprovalAnswer]]:
        """Every unedited command on the issue, oldest first, from whomever."""
        return [
            (comment, command)
            for comment in comments.list_comments(self.github, IssueRef(self.repo, issue))
            if comment.created_at == comment.updated_at
            and (command := approval_answer_in(comment.body))
        ]

    def is_writer(self, login: str) -> bool:
        return people.is_writer(self.github, self.repo, login)

    def say(
        self, issue: int, request: ApprovalRequest, what: str, number: int = 0, **values: object
    ) -> None:
        """Once, however often it is called."""
        text = render("governance", f"request_{what}", request=request, number=number, **values)
        marker = Marker(f"approval-{what}", f"{request.name}/{number}")
        comments.upsert(self.github, IssueRef(self.repo, issue), marker, text, edit=False)

    def conclude(self, request: ApprovalRequest) -> None:
        """Shows that the answer was heard."""
        denied = request.state == "denied"
        if not request.issue:
            for own in self._own_issues(request):
                issues.close(self.github, own, "not_planned" if denied else "completed")
        elif denied:
            self.say(request.issue, request, "denied")

    def _own_issues(self, request: ApprovalRequest) -> list[Issue]:
        return issues.find(self.github, self.repo, Marker("approval", request.name), [LABEL])

    def _own_issue(self, marker: Marker, title: str, text: str) -> IssueOrPull:
        try:
            return issues.ensure_issue(self.github, self.repo, marker, title, text, [LABEL], "all")[
                0
            ]
        except LabelsDropped as dropped:  # it is also found by its author
            return dropped.issue


# SEAM: The content of an action, as the person who decides gets to see it.
_PART = 60_000
_MOST_PARTS = 20


def displayed_content(content: str, secrets: Secrets) -> str:
    """Characters that would be invisible, or would reorder the text, are spelled out."""
    hidden = {
        c for c in set(content) - set("\n\t") if unicodedata.category(c) in {"Cc", "Cf", "Cs"}
    }
    return secrets.redact(content).translate({ord(c): ascii(c)[1:-1] for c in hidden})


def split_for_comments(text: str) -> list[str]:
    """Each fits a comment, and together they are all of `text`. Empty if it needs too many."""
    parts: list[str] = []
    while text or not parts:
        size = _PART
        while len(fenced(text[:size])) > _PART + 100:  # a long run of backticks widens the fence
            size //= 2
        if len(text) > size:
            size = text.rfind("\n", size // 2, size) + 1 or size
        parts.append(text[:size])
        text = text[size:]
        if len(parts) > _MOST_PARTS:
            return []
    return parts
