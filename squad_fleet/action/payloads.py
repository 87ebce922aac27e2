"""What an event can ask for. Whether its sender may ask is settled later, against GitHub."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from squad_fleet.core.errors import BadInput
from squad_fleet.core.files import MEGABYTE, decode, read_bytes
from squad_fleet.core.parsers import parse_json
from squad_fleet.core.repos import same_repo
from squad_fleet.github import markers
from squad_fleet.github.actions import FAILED_CONCLUSIONS
from squad_fleet.github.errors import Malformed
from squad_fleet.github.models import GHOST, Comment, Issue, IssueOrPull
from squad_fleet.github.slash_commands import Verb, approval_answer_in, command_in
from squad_fleet.pipeline.issue.intake import TRIGGER_LABEL, LabelledIssue


@dataclass(frozen=True)
class IgnoredEvent:
    reason: str


@dataclass(frozen=True)
class RunIssue:
    """The issue's own job: the only activity that runs the roles."""

    issue: int
    labelled: LabelledIssue | None = None
    routed: bool = False
    """This runner was chosen for the issue."""
    checkpoint: str = ""
    """The issue's latest when another job asked for this one."""
    by_hand: bool = False
    """A person ran the workflow, which takes write access."""


@dataclass(frozen=True)
class SquadLabelAdded:
    """A `squad:*` label, which may route an issue or announce a delegation."""

    issue: int
    label: str


@dataclass(frozen=True)
class IssueClosed:
    issue: int


@dataclass(frozen=True)
class CommentCreated:
    """A comment on an issue or a pull request."""

    number: int
    on_pull_request: bool
    comment: Comment


class StopComment(CommentCreated):
    """`/squad stop`."""


class ApprovalComment(CommentCreated):
    """`/squad approve` or `/squad deny`."""


class InstructionComment(CommentCreated):
    """`/squad` and any other words."""


class AnswerComment(CommentCreated):
    """Any other comment on an issue."""


@dataclass(frozen=True)
class ChangesRequested:
    branch: str
    reviewer: str


@dataclass(frozen=True)
class ChecksFailed:
    branch: str


@dataclass(frozen=True)
class RunTask:
    id: str
    routed: bool = False


@dataclass(frozen=True)
class ScheduledPoll:
    """The scheduled pass."""


Activity = (
    IgnoredEvent
    | RunIssue
    | SquadLabelAdded
    | IssueClosed
    | CommentCreated
    | ChangesRequested
    | ChecksFailed
    | RunTask
    | ScheduledPoll
)


# SEAM: Tells from an event alone what it asks for.
_LARGEST_PAYLOAD = 30 * MEGABYTE


@dataclass(frozen=True)
class WorkflowEvent:
    name: str
    payload: Mapping[str, Any]

    @classmethod
    def in_environment(cls, env: Mapping[str, str]) -> Self:
        name, path = env.get("GITHUB_EVENT_NAME"), env.get("GITHUB_EVENT_PATH")
        if not (name and path):
            raise BadInput(
                "GITHUB_EVENT_NAME and GITHUB_EVENT_PATH are not set: `squad event` is for "
                "GitHub Actions. Elsewhere, use `squad run --issue N` or `squad poll`."
            )
        payload = parse_json(decode(read_bytes(Path(path), _LARGEST_PAYLOAD), path), path)
        if not isinstance(payload, dict):
            raise BadInput(f"{path} is not a GitHub event. Give a file with one JSON object.")
        return cls(name, payload)

    def at(self, *keys: str) -> object:
        value: object = self.payload
        for key in keys:
            value = value.get(key) if isinstance(value, Mapping) else None
        return value

    def text(self, *keys: str) -> str:
        return str(self.at(*keys) or "").strip()

    @property
    def sender(self) -> str:
        return self.text("sender", "login") or GHOST

    @property
    def is_from_a_fork(self) -> bool:
        """A fork that was deleted has no name, and counts too."""
        heads = {"pull_request": ("head", "repo"), "workflow_run": ("head_repository",)}
        ours = self.text("repository", "full_name")
        return any(
            self.at(subject) and not same_repo(self.text(subject, *head, "full_name"), ours)
            for subject, head in heads.items()
        )

    @property
    def is_our_comment(self) -> bool:
        return markers.read(self.text("comment", "body")) is not None


def activity_of(event: WorkflowEvent) -> Activity:
    if event.is_from_a_fork:
        return IgnoredEvent("The event comes from a fork.")
    if event.is_our_comment:
        return IgnoredEvent("The comment is our own.")
    try:
        return _asked_for(event)
    except Malformed as error:
        raise BadInput(
            f"The payload lacks a part of GitHub's {event.name} event. Give it as it was sent."
        ) from error


def _asked_for(event: WorkflowEvent) -> Activity:
    match event.name, event.text("action"):
        case "issues", "labeled":
            return _labelled(_issue(event), event.text("label", "name"), event.sender)
        case "issues", "closed":
            return IssueClosed(_issue(event).number)
        case "issue_comment", "created":
            return _commented(_issue(event), Comment.model_validate(event.at("comment")))
        case "pull_request_review_comment", "created":
            return _commented_in_a_thread(event)
        case "pull_request_review", "submitted" if _asks_for_changes(event):
            branch = event.text("pull_request", "head", "ref")
            return ChangesRequested(branch, event.text("review", "user", "login"))
        case "workflow_run", "completed" if (
            event.text("workflow_run", "conclusion") in FAILED_CONCLUSIONS
        ):
            return ChecksFailed(event.text("workflow_run", "head_branch"))
        case "workflow_dispatch", _:
            return _dispatched(event)
        case "schedule", _:
            return ScheduledPoll()
    return IgnoredEvent(f"This {event.name} event asks nothing of the squad.")


def _issue(event: WorkflowEvent) -> Issue:
    return Issue.model_validate(event.at("issue"))


def _asks_for_changes(event: WorkflowEvent) -> bool:
    instructs = command_in(event.text("review", "body")) == Verb.INSTRUCTION
    return instructs or event.text("review", "state").lower() == "changes_requested"


def _labelled(issue: Issue, label: str, sender: str) -> Activity:
    if label.casefold() == TRIGGER_LABEL:
        return RunIssue(issue.number, LabelledIssue(issue, sender))
    if label.casefold().startswith("squad:"):
        return SquadLabelAdded(issue.number, label.casefold())
    return IgnoredEvent("That label is not one of ours.")


def _commented(issue: Issue, comment: Comment) -> Activity:
    remark = (issue.number, issue.is_pull_request, comment)
    if approval_answer_in(comment.body):
        return ApprovalComment(*remark)
    if not issue.is_open:
        return IgnoredEvent(f"{issue.ref} is closed.")
    if not (command := command_in(comment.body)):
        is_talk = issue.is_pull_request
        return IgnoredEvent("The comment is no command.") if is_talk else AnswerComment(*remark)
    if command in {Verb.APPROVE, Verb.DENY}:
        return IgnoredEvent("The comment names no request. Copy the command from the request.")
    return (StopComment if command == Verb.STOP else InstructionComment)(*remark)


def _commented_in_a_thread(event: WorkflowEvent) -> Activity:
    comment = Comment.model_validate(event.at("comment"))
    pull = IssueOrPull.model_validate(event.at("pull_request"))
    match command_in(comment.body) if pull.is_open else None:
        case Verb.STOP:
            return StopComment(pull.number, True, comment)
        case Verb.INSTRUCTION:
            return InstructionComment(pull.number, True, comment)
    return IgnoredEvent("The comment is no command for an open pull request.")


def _dispatched(event: WorkflowEvent) -> Activity:
    issue, task = event.text("inputs", "issue"), event.text("inputs", "task")
    routed = bool(event.text("inputs", "runs-on"))
    if issue and task:
        raise BadInput("The workflow was given both an issue and a task. Give one of them.")
    if not issue:
        return RunTask(task, routed) if task else ScheduledPoll()
    if not re.fullmatch(r"#?[1-9][0-9]{0,9}", issue):
        raise BadInput(f"The input `issue` is {issue!r}. Give the issue's number, such as 12.")
    checkpoint = event.text("inputs", "checkpoint")
    by_hand = not checkpoint and event.text("sender", "type") == "User"
    return RunIssue(int(issue.lstrip("#")), None, routed, checkpoint, by_hand)
