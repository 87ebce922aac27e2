"""What happens to an issue. Only its own job runs the roles; other events wake that job."""

import re
from collections.abc import Container

from squad_fleet.action import payloads
from squad_fleet.action.payloads import WorkflowEvent
from squad_fleet.action.result import EventResult
from squad_fleet.core.errors import SquadError, Unfinished
from squad_fleet.core.repos import IssueRef
from squad_fleet.fleet.labels import ACKNOWLEDGED
from squad_fleet.fleet.polling.dashboard import render_dashboard
from squad_fleet.github import issues, labels, people, pulls
from squad_fleet.github.models import Issue
from squad_fleet.jobs.lease import request_stop
from squad_fleet.jobs.outcome import JobOutcome
from squad_fleet.pipeline.issue.checkpoint import read_record
from squad_fleet.pipeline.issue.intake import TRIGGER_LABEL, RunCause
from squad_fleet.pipeline.run import Outcome
from squad_fleet.services import automation, fleet, machines
from squad_fleet.services.context import TrustedContext
from squad_fleet.services.dispatch import (
    dispatch_issue,
    latest_checkpoint,
    route_issue_or_comment,
    start_issue_job,
    start_task_job,
)
from squad_fleet.services.fleet import send_approved
from squad_fleet.services.governance import answer_approval, rules_for
from squad_fleet.services.issues import checkpoint_ref, work_on_issue
from squad_fleet.services.polling import poll

_BRANCH = re.compile(r"(?:feat|fix)/issue-([0-9]{1,10})-")
_ANY = {None, *Outcome}
# Only a person takes up work that was stopped, capped or has failed.
_OPEN_TO_CHECKS = {None, Outcome.DONE, Outcome.NEEDS_WORK, Outcome.NO_CHANGE}


class SkipEvent(Exception):
    """On a closer look, the event is not for us."""


def work(context: TrustedContext, job: payloads.RunIssue) -> EventResult:
    if job.checkpoint:
        _require_still_wanted(context, job)
    if not job.routed and (route := route_issue_or_comment(context, job.issue)).machine:
        return EventResult.dispatched(start_issue_job(context, job.issue, route))
    start = RunCause(labelled=job.labelled, by_hand=job.by_hand)
    return EventResult.of_run(work_on_issue(context, job.issue, start))


def signal(context: TrustedContext, signal: payloads.SquadLabelAdded) -> EventResult:
    issue = _issue(context, signal.issue)
    if routing := fleet.route(context, issue):
        if routing.outcome == "unknown":
            raise Unfinished(f"{issue.ref} could not be routed just now. The poll tries again.")
        return EventResult.done(f"{issue.ref}: {routing.outcome}")
    if signal.label != ACKNOWLEDGED:
        raise SkipEvent("That label starts nothing here.")
    if fleet.may_start(context, issue).act is None:
        # The reason may name a private repository, and this log may be public.
        raise Unfinished(f"{issue.ref} waits for a maintainer to apply `{TRIGGER_LABEL}`.")
    return EventResult.dispatched(dispatch_issue(context, issue.number))


def forget(context: TrustedContext, closed: payloads.IssueClosed) -> EventResult:
    if _issue(context, closed.issue).is_open:
        raise SkipEvent("The issue has been reopened.")
    checkpoint_ref(context, closed.issue).delete()
    return EventResult.done(f"No checkpoints are kept for #{closed.issue}.")


def stop(context: TrustedContext, remark: payloads.StopComment) -> EventResult:
    number = _issue_meant(context, remark)
    # Without the label, neither a job that is still starting nor the poll takes the issue up.
    labels.remove(context.github, _issue(context, number), TRIGGER_LABEL)
    reason = f"{remark.comment.author} stopped the run."
    if request_stop(checkpoint_ref(context, number), context.host, reason):
        return EventResult.done(f"The run on #{number} stops before its next model call.")
    return EventResult.done(f"No run is at work on #{number}.")


def instruction(context: TrustedContext, remark: payloads.InstructionComment) -> EventResult:
    return _resume(context, _issue_meant(context, remark), _ANY)


def answer(context: TrustedContext, remark: payloads.AnswerComment) -> EventResult:
    return _resume(context, _issue_meant(context, remark), {Outcome.NEEDS_ANSWERS})


def changes_requested(context: TrustedContext, review: payloads.ChangesRequested) -> EventResult:
    require_authority(context, review.reviewer)
    return _resume(context, _issue_of_branch(context, review.branch), _ANY)


def failed_checks(context: TrustedContext, checks: payloads.ChecksFailed) -> EventResult:
    return _resume(context, _issue_of_branch(context, checks.branch), _OPEN_TO_CHECKS)


def require_authority(context: TrustedContext, login: str) -> None:
    if not people.has_authority(context.github, context.repo, login):
        raise SkipEvent(f"{login} has no write access.")


def _require_still_wanted(context: TrustedContext, job: payloads.RunIssue) -> None:
    """A job that waited in the queue must not undo a stop, a cap or the issue's closing."""
    issue = _issue(context, job.issue)
    if not issue.is_open:
        raise SkipEvent(f"{issue.ref} has been closed.")
    if issue.has_label(TRIGGER_LABEL) or latest_checkpoint(context, job.issue) == job.checkpoint:
        return
    record = read_record(checkpoint_ref(context, job.issue).read())
    if record and record.outcome in {Outcome.PAUSED, Outcome.FAILED}:
        raise SkipEvent(f"The work on {issue.ref} was stopped while this job waited.")


def _resume(context: TrustedContext, number: int, after: Container[Outcome | None]) -> EventResult:
    """`after` holds the endings of the last run that this news can change."""
    record = read_record(checkpoint_ref(context, number).read())
    if record is None or record.outcome not in after:
        raise SkipEvent(f"No work on #{number} waits for this.")
    return EventResult.dispatched(dispatch_issue(context, number))


def _issue_meant(context: TrustedContext, remark: payloads.CommentCreated) -> int:
    require_authority(context, remark.comment.author)
    if not remark.on_pull_request:
        return remark.number
    pull = pulls.get(context.github, IssueRef(context.repo, remark.number))
    if pull.from_fork:
        raise SkipEvent("The pull request comes from a fork.")
    return _issue_of_branch(context, pull.head)


def _issue_of_branch(context: TrustedContext, branch: str) -> int:
    """People name their branches as we do, so the issue's checkpoint must name it too."""
    named = _BRANCH.match(branch)
    record = read_record(checkpoint_ref(context, int(named[1])).read()) if named else None
    if record is None or record.branch != branch:
        raise SkipEvent("The branch is not one of ours.")
    return record.issue


def _issue(context: TrustedContext, number: int) -> Issue:
    return issues.get(context.github, IssueRef(context.repo, number))


# SEAM: The tick, approvals, tasks and `event:` triggers.
_MOST_ROWS = 200
_OPEN_TO_ANYONE = ("issue", "pull_request", "discussion", "fork", "watch", "gollum")


def tick(context: TrustedContext) -> EventResult:
    report = poll.for_output(context, poll.run_poll(context))
    result = EventResult.done(*report.news, *(problem.text for problem in report.problems))
    result.details = render_dashboard(report, context.config.fleet, _MOST_ROWS)
    if report.limited_until:
        result.outcome = "waiting"
    elif not report.complete:
        result.include(
            EventResult.stopped_by(SquadError("The poll is incomplete. Mend its problems."))
        )
    return result


def approval(context: TrustedContext, remark: payloads.ApprovalComment) -> EventResult:
    resume = answer_approval(context, remark.number, remark.comment)
    if resume is None:
        raise SkipEvent("The comment resumes no work.")
    if "fleet" in resume.details:
        send_approved(context, resume.details)
        return EventResult.done(f"{resume.action} was approved and is done.")
    if "task" in resume.details:  # only its delivery is left, which any runner can do
        return _result([machines.run_task(context, resume.details["task"])])
    if resume.issue and "automation" not in resume.details:
        return EventResult.dispatched(dispatch_issue(context, resume.issue))
    return _result(automation.resume_firings(context, resume))


def task(context: TrustedContext, task: payloads.RunTask) -> EventResult:
    if not task.routed and (route := machines.route_task(context, task.id)).machine:
        return EventResult.dispatched(start_task_job(context, task.id, route))
    return _result([machines.run_task(context, task.id)])


def fire_triggers(context: TrustedContext, event: WorkflowEvent) -> EventResult | None:
    if not rules_for(context).squads or event.is_from_a_fork or event.is_our_comment:
        return None
    if event.text("inputs", "issue") or event.text("inputs", "task"):  # a job of our own
        return None
    if event.name.startswith(_OPEN_TO_ANYONE) and not people.has_authority(
        context.github, context.repo, event.sender
    ):
        return None
    outcomes = automation.fire_on_event(context, event.name, event.payload)
    return _result(outcomes) if outcomes else None


def _result(outcomes: list[JobOutcome]) -> EventResult:
    result = EventResult.done(*map(str, outcomes))
    result.pull_request_url = next((each.url for each in outcomes if each.url), "")
    if fault := next((each.fault for each in outcomes if each.fault), None):
        result.include(EventResult.stopped_by(fault))
    elif any(each.state == "waiting" for each in outcomes):
        result.outcome = "waiting"
    return result
