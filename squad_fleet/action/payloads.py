"""The event that started the job, and the few fields of its payload that we read."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Annotated, Any, Self, TypeVar

from pydantic import AliasPath, BaseModel, BeforeValidator, ConfigDict, Field, ValidationError

from squad_fleet.core.errors import BadInput
from squad_fleet.core.files import MEGABYTE, decode, read_bytes
from squad_fleet.core.parsers import parse_json
from squad_fleet.core.repos import same_repo
from squad_fleet.github import markers
from squad_fleet.github.errors import Malformed
from squad_fleet.github.models import GHOST, Comment, Issue, IssueOrPull

_LARGEST_PAYLOAD = 30 * MEGABYTE

PayloadT = TypeVar("PayloadT", bound="EventPayload")
AnyText = Annotated[str, BeforeValidator(lambda value: str(value or "").strip())]
"""Any JSON value as stripped text, so that reading it never fails."""
IsPresent = Annotated[bool, BeforeValidator(bool)]


@dataclass(frozen=True)
class WorkflowEvent:
    """An event as GitHub sent it: its name, such as `issues`, and its whole payload."""

    name: str
    payload: Mapping[str, Any]

    @classmethod
    def in_environment(cls, env: Mapping[str, str]) -> Self:
        """Load the event that the runner's variables point at."""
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

    def read(self, model: type[PayloadT]) -> PayloadT:
        """Read the payload into `model`. Raises BadInput if a required part is missing."""
        try:
            return model.model_validate(self.payload)
        except (ValidationError, Malformed) as error:
            raise BadInput(
                f"The payload lacks a part of GitHub's {self.name} event. Give it as it was sent."
            ) from error

    @cached_property
    def common(self) -> "EventPayload":
        """The fields that are read from an event of any kind."""
        return self.read(EventPayload)


def _optional(*path: str) -> Any:
    return Field("", validation_alias=AliasPath(*path))


class EventPayload(BaseModel):
    """What is read from every event. Each field may be missing, so any payload fits."""

    model_config = ConfigDict(frozen=True, defer_build=True)

    action: AnyText = ""
    repo: AnyText = _optional("repository", "full_name")
    sender_login: AnyText = _optional("sender", "login")
    comment_body: AnyText = _optional("comment", "body")
    issue_input: AnyText = _optional("inputs", "issue")
    task_input: AnyText = _optional("inputs", "task")
    has_pull: IsPresent = Field(False, validation_alias="pull_request")
    pull_repo: AnyText = _optional("pull_request", "head", "repo", "full_name")
    has_run: IsPresent = Field(False, validation_alias="workflow_run")
    run_repo: AnyText = _optional("workflow_run", "head_repository", "full_name")

    @property
    def sender(self) -> str:
        """The login of whoever caused the event, or `ghost` for a deleted account."""
        return self.sender_login or GHOST

    @property
    def is_from_a_fork(self) -> bool:
        """Whether its pull request or run comes from a fork, even a deleted one without a name."""
        heads = [(self.has_pull, self.pull_repo), (self.has_run, self.run_repo)]
        return any(is_present and not same_repo(head, self.repo) for is_present, head in heads)

    @property
    def is_our_comment(self) -> bool:
        """Whether it is about a comment that carries one of our markers."""
        return markers.read(self.comment_body) is not None


class IssuePayload(EventPayload):
    """The payload of an `issues` event."""

    issue: Issue
    label: AnyText = _optional("label", "name")


class CommentPayload(EventPayload):
    """The payload of `issue_comment`, where the issue may be a pull request."""

    issue: Issue
    comment: Comment


class ReviewCommentPayload(EventPayload):
    """The payload of `pull_request_review_comment`."""

    pull_request: IssueOrPull
    comment: Comment


class PullRequestPayload(EventPayload):
    """The payload of `pull_request`."""

    number: int
    head_commit: AnyText = _optional("pull_request", "head", "sha")
    base_branch: AnyText = _optional("pull_request", "base", "ref")
    default_branch: AnyText = _optional("repository", "default_branch")


class ReviewPayload(EventPayload):
    """The payload of `pull_request_review`."""

    branch: AnyText = _optional("pull_request", "head", "ref")
    reviewer: AnyText = _optional("review", "user", "login")
    state: AnyText = _optional("review", "state")
    body: AnyText = _optional("review", "body")


class WorkflowRunPayload(EventPayload):
    """The payload of `workflow_run`."""

    branch: AnyText = _optional("workflow_run", "head_branch")
    event: AnyText = _optional("workflow_run", "event")
    conclusion: AnyText = _optional("workflow_run", "conclusion")


class CheckRunPayload(EventPayload):
    """The payload of `check_run`."""

    check_run: dict[str, Any]
    branch: AnyText = _optional("check_run", "check_suite", "head_branch")


class _Branch(BaseModel):
    name: str
    tip: AnyText = _optional("commit", "sha")


class StatusPayload(EventPayload):
    """The payload of `status`."""

    sha: AnyText
    context: AnyText
    state: AnyText
    description: AnyText = ""
    branches: list[_Branch] = []
    """Up to ten that hold the commit, which need not be their tip."""


class DispatchPayload(EventPayload):
    """The payload of `workflow_dispatch`."""

    runs_on_input: AnyText = _optional("inputs", "runs-on")
    checkpoint_input: AnyText = _optional("inputs", "checkpoint")
    sender_type: AnyText = _optional("sender", "type")
