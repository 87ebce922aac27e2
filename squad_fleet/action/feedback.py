"""Handlers for what people and CI say about work under way: comments, reviews and failed checks.

They run no role. They dispatch the issue's own job, which reads the feedback for itself.
"""

import re
from collections.abc import Container
from dataclasses import dataclass

from squad_fleet.action import payloads
from squad_fleet.action.activity import Activity, EventResult, IgnoredEvent, SkipEvent
from squad_fleet.core.repos import IssueRef
from squad_fleet.github import labels, people, pulls
from squad_fleet.github.actions import CI_EVENTS, FAILED_CONCLUSIONS
from squad_fleet.github.checks import ServiceCheck
from squad_fleet.github.models import Comment
from squad_fleet.github.run_status import WORK_LABELS
from squad_fleet.github.slash_commands import Verb, approval_answer_in, command_in, plan_guidance_in
from squad_fleet.jobs.lease import request_stop
from squad_fleet.pipeline.issue.check_triage import is_actionable
from squad_fleet.pipeline.issue.publishing import BRANCH_PREFIXES
from squad_fleet.pipeline.run import Outcome
from squad_fleet.services import automation, fleet, machines
from squad_fleet.services.context import TrustedContext
from squad_fleet.services.dispatch import dispatch_issue
from squad_fleet.services.governance import answer_approval
from squad_fleet.services.issues import checkpoint_ref, fetch_issue, issue_record

_ISSUE_BRANCH = re.compile(rf"(?:{'|'.join(BRANCH_PREFIXES)})([0-9]{{1,10}})-")
_ANY_OUTCOME = {None, *Outcome}
# Only a person takes up work that was stopped, capped or has failed.
_RESUMED_BY_CHECKS = {None, Outcome.DONE, Outcome.NEEDS_WORK, Outcome.NO_CHANGE}


def on_comment(payload: payloads.CommentPayload) -> Activity:
    """Choose by the comment's `/squad` command. On a closed issue only an approval counts."""
    issue, comment = payload.issue, payload.comment
    where = (issue.number, issue.is_pull_request, comment)
    if approval_answer_in(comment.body):
        return ApprovalComment(*where)
    if not issue.is_open:
        return IgnoredEvent(f"{issue.ref} is closed.")
    if plan_guidance_in(comment.body) is not None and not issue.is_pull_request:
        return PlanComment(*where)
    match command_in(comment.body):
        case Verb.STOP:
            return StopComment(*where)
        case Verb.INSTRUCTION:
            return InstructionComment(*where)
        case Verb.APPROVE | Verb.DENY:
            return IgnoredEvent("The comment names no request. Copy the command from the request.")
    if issue.is_pull_request:
        return IgnoredEvent("The comment is no command.")
    return AnswerComment(*where)


def on_review_comment(payload: payloads.ReviewCommentPayload) -> Activity:
    """Choose by the `/squad` command in a comment on a line of an open pull request."""
    pull, comment = payload.pull_request, payload.comment
    match command_in(comment.body) if pull.is_open else None:
        case Verb.STOP:
            return StopComment(pull.number, True, comment)
        case Verb.INSTRUCTION:
            return InstructionComment(pull.number, True, comment)
    return IgnoredEvent("The comment is no command for an open pull request.")


def on_review(payload: payloads.ReviewPayload) -> Activity | None:
    """Pick out a review that requests changes or gives a `/squad` instruction."""
    if payload.state.lower() == "changes_requested" or command_in(payload.body) == Verb.INSTRUCTION:
        return ChangesRequested(payload.branch, payload.reviewer)
    return None


def on_workflow_run(payload: payloads.WorkflowRunPayload) -> Activity | None:
    """Pick out a run that failed on a push or a pull request."""
    has_failed = payload.conclusion in FAILED_CONCLUSIONS and payload.event in CI_EVENTS
    return ChecksFailed(payload.branch) if has_failed else None


def on_check_run(payload: payloads.CheckRunPayload) -> Activity | None:
    """Pick out another service's failed check run that gives the Developer something to go on."""
    check = ServiceCheck.of_run(payload.check_run)
    return ChecksFailed(payload.branch) if check and is_actionable(check) else None


def on_status(payload: payloads.StatusPayload) -> Activity | None:
    """Pick out a failed commit status that gives the Developer something to go on."""
    at_the_tip = (branch.name for branch in payload.branches if branch.tip == payload.sha)
    ours = list(filter(_ISSUE_BRANCH.match, at_the_tip))
    is_wanted = ours and is_actionable(ServiceCheck.of_status(payload.model_dump()))
    return ChecksFailed(ours[0]) if is_wanted else None


@dataclass(frozen=True)
class CommentCreated(Activity):
    """The base of the activities that a comment on an issue or a pull request asks for."""

    number: int
    on_pull_request: bool
    comment: Comment

    def authorized_issue(self, context: TrustedContext) -> int:
        """Return the issue that the comment means. Skips it unless its author has write access."""
        _require_authority(context, self.comment.author)
        if not self.on_pull_request:
            return self.number
        pull = pulls.get(context.github, IssueRef(context.repo, self.number))
        if pull.from_fork:
            raise SkipEvent("The pull request comes from a fork.")
        return _issue_of_branch(context, pull.head)


class StopComment(CommentCreated):
    """`/squad stop`."""

    is_urgent = True

    def run(self, context: TrustedContext) -> EventResult:
        """Take off the labels that start work, and ask any run on the issue to stop."""
        number = self.authorized_issue(context)
        issue = fetch_issue(context, number)
        # Without the label, neither a job that is still starting nor the poll takes the issue up.
        for label in WORK_LABELS:
            labels.remove(context.github, issue, label)
        reason = f"{self.comment.author} stopped the run."
        if request_stop(checkpoint_ref(context, number), context.host, reason):
            return EventResult.done(f"The run on #{number} stops before its next model call.")
        return EventResult.done(f"No run is at work on #{number}.")


class InstructionComment(CommentCreated):
    """`/squad` with any words that are no other command."""

    def run(self, context: TrustedContext) -> EventResult:
        """Resume the issue, however its last run ended."""
        return _resume(context, self.authorized_issue(context), after=_ANY_OUTCOME)


class PlanComment(CommentCreated):
    """`/squad plan` on an issue."""

    def run(self, context: TrustedContext) -> EventResult:
        """Start the issue's job, whether or not any work has begun."""
        return EventResult.dispatched(dispatch_issue(context, self.authorized_issue(context)))


class AnswerComment(CommentCreated):
    """A comment on an issue that is no command."""

    def run(self, context: TrustedContext) -> EventResult:
        """Resume the issue if it waits for answers."""
        return _resume(context, self.authorized_issue(context), after={Outcome.NEEDS_ANSWERS})


class ApprovalComment(CommentCreated):
    """`/squad approve <id>` or `/squad deny <id>`."""

    def run(self, context: TrustedContext) -> EventResult:
        """Record the answer, and go on with whatever waited for it."""
        approved = answer_approval(context, self.number, self.comment)
        if approved is None:
            raise SkipEvent("The comment resumes no work.")
        if "fleet" in approved.resume:
            fleet.send_approved(context, approved)
            return EventResult.done(f"{approved.action} was approved and is done.")
        if "task" in approved.resume:  # only its publishing is left, which any runner can do
            return EventResult.of_jobs([machines.run_task(context, approved.resume["task"])])
        if approved.issue and "automation" not in approved.resume:
            return EventResult.dispatched(dispatch_issue(context, approved.issue))
        return EventResult.of_jobs(automation.resume_firings(context, approved))


@dataclass(frozen=True)
class ChangesRequested(Activity):
    """A review that asks for changes to the pull request from `branch`."""

    branch: str
    reviewer: str

    def run(self, context: TrustedContext) -> EventResult:
        """Resume the branch's issue, if the reviewer has write access."""
        _require_authority(context, self.reviewer)
        return _resume(context, _issue_of_branch(context, self.branch), after=_ANY_OUTCOME)


@dataclass(frozen=True)
class ChecksFailed(Activity):
    """A CI run or a check that failed on `branch`."""

    branch: str

    def run(self, context: TrustedContext) -> EventResult:
        """Resume the branch's issue, unless it waits for a person."""
        return _resume(context, _issue_of_branch(context, self.branch), after=_RESUMED_BY_CHECKS)


def _require_authority(context: TrustedContext, login: str) -> None:
    if not people.has_authority(context.github, context.repo, login):
        raise SkipEvent(f"{login} has no write access.")


def _resume(context: TrustedContext, issue: int, after: Container[Outcome | None]) -> EventResult:
    """Dispatch the issue's job, if its last run ended in one of the ways in `after`."""
    record = issue_record(context, issue)
    if record is None or record.outcome not in after:
        raise SkipEvent(f"No work on #{issue} waits for this.")
    return EventResult.dispatched(dispatch_issue(context, issue))


def _issue_of_branch(context: TrustedContext, branch: str) -> int:
    """Find the issue whose checkpoint names `branch`, since people name branches as we do."""
    named = _ISSUE_BRANCH.match(branch)
    record = issue_record(context, int(named[1])) if named else None
    if record is None or record.branch != branch:
        raise SkipEvent("The branch is not one of ours.")
    return record.issue
