"""What an event can ask for. Whether its sender may ask is settled later, against GitHub."""

from dataclasses import dataclass

from squad_fleet.github.models import Comment
from squad_fleet.pipeline.issue.intake import LabelledIssue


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
