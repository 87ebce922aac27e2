"""What an event can ask for. Whether its sender may ask is settled later, against GitHub."""

from dataclasses import dataclass

from squad_fleet.github.models import Comment
from squad_fleet.pipeline.issue.intake import Labelled


@dataclass(frozen=True)
class Nothing:
    reason: str


@dataclass(frozen=True)
class Work:
    """The issue's own job: the only activity that runs the roles."""

    issue: int
    labelled: Labelled | None = None
    routed: bool = False
    """This runner was chosen for the issue."""
    checkpoint: str = ""
    """The issue's latest when another job asked for this one."""
    by_hand: bool = False
    """A person ran the workflow, which takes write access."""


@dataclass(frozen=True)
class Signal:
    """A `squad:*` label, which may route an issue or announce a delegation."""

    issue: int
    label: str


@dataclass(frozen=True)
class Forget:
    issue: int


@dataclass(frozen=True)
class Remark:
    """A comment on an issue or a pull request."""

    number: int
    on_pull_request: bool
    comment: Comment


class Stop(Remark):
    """`/squad stop`."""


class Approval(Remark):
    """`/squad approve` or `/squad deny`."""


class Instruction(Remark):
    """`/squad` and any other words."""


class Answer(Remark):
    """Any other comment on an issue."""


@dataclass(frozen=True)
class ChangesRequested:
    branch: str
    reviewer: str


@dataclass(frozen=True)
class FailedChecks:
    branch: str


@dataclass(frozen=True)
class Task:
    id: str
    routed: bool = False


@dataclass(frozen=True)
class Tick:
    """The scheduled pass."""


Activity = Nothing | Work | Signal | Forget | Remark | ChangesRequested | FailedChecks | Task | Tick
