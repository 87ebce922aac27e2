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
from squad_fleet.services.context import Context
from squad_fleet.services.dispatch import (
    dispatch_issue,
    latest_checkpoint,
    route_issue_or_comment,
    start_issue_job,
    start_task_job,
)
from squad_fleet.services.fleet import send_approved
from squad_fleet.services.governance import answer_approval
from squad_fleet.services.issues import checkpoint_ref, work_on_issue
from squad_fleet.services.polling import poll

_BRANCH = re.compile(r"(?:feat|fix)/issue-([0-9]{1,10})-")
_ANY = {None, *Outcome}
# Only a person takes up work that was stopped, capped or has failed.
_OPEN_TO_CHECKS = {None, Outcome.DONE, Outcome.NEEDS_WORK, Outcome.NO_CHANGE}


class SkipEvent(Exception):
    """On a closer look, the event is not for us."""


def work(session: Context, job: payloads.RunIssue) -> EventResult:
    if job.checkpoint:
        _require_still_wanted(session, job)
    if not job.routed and (route := route_issue_or_comment(session, job.issue)).machine:
        return EventResult.dispatched(start_issue_job(session, job.issue, route))
    start = RunCause(labelled=job.labelled, by_hand=job.by_hand)
    return EventResult.of_run(work_on_issue(session, job.issue, start))


def signal(session: Context, signal: payloads.SquadLabelAdded) -> EventResult:
    issue = _issue(session, signal.issue)
    if routing := fleet.route(session, issue):
        if routing.outcome == "unknown":
            raise Unfinished(f"{issue.ref} could not be routed just now. The poll tries again.")
        return EventResult.done(f"{issue.ref}: {routing.outcome}")
    if signal.label != ACKNOWLEDGED:
        raise SkipEvent("That label starts nothing here.")
    if fleet.may_start(session, issue).act is None:
        # The reason may name a private repository, and this log may be public.
        raise Unfinished(f"{issue.ref} waits for a maintainer to apply `{TRIGGER_LABEL}`.")
    return EventResult.dispatched(dispatch_issue(session, issue.number))


def forget(session: Context, closed: payloads.IssueClosed) -> EventResult:
    if _issue(session, closed.issue).is_open:
        raise SkipEvent("The issue has been reopened.")
    checkpoint_ref(session, closed.issue).delete()
    return EventResult.done(f"No checkpoints are kept for #{closed.issue}.")


def stop(session: Context, remark: payloads.StopComment) -> EventResult:
    number = _issue_meant(session, remark)
    # Without the label, neither a job that is still starting nor the poll takes the issue up.
    labels.remove(session.github, _issue(session, number), TRIGGER_LABEL)
    reason = f"{remark.comment.author} stopped the run."
    if request_stop(checkpoint_ref(session, number), session.host, reason):
        return EventResult.done(f"The run on #{number} stops before its next model call.")
    return EventResult.done(f"No run is at work on #{number}.")


def instruction(session: Context, remark: payloads.InstructionComment) -> EventResult:
    return _resume(session, _issue_meant(session, remark), _ANY)


def answer(session: Context, remark: payloads.AnswerComment) -> EventResult:
    return _resume(session, _issue_meant(session, remark), {Outcome.NEEDS_ANSWERS})


def changes_requested(session: Context, review: payloads.ChangesRequested) -> EventResult:
    require_authority(session, review.reviewer)
    return _resume(session, _issue_of_branch(session, review.branch), _ANY)


def failed_checks(session: Context, checks: payloads.ChecksFailed) -> EventResult:
    return _resume(session, _issue_of_branch(session, checks.branch), _OPEN_TO_CHECKS)


def require_authority(session: Context, login: str) -> None:
    if not people.has_authority(session.github, session.repo, login):
        raise SkipEvent(f"{login} has no write access.")


def _require_still_wanted(session: Context, job: payloads.RunIssue) -> None:
    """A job that waited in the queue must not undo a stop, a cap or the issue's closing."""
    issue = _issue(session, job.issue)
    if not issue.is_open:
        raise SkipEvent(f"{issue.ref} has been closed.")
    if issue.has_label(TRIGGER_LABEL) or latest_checkpoint(session, job.issue) == job.checkpoint:
        return
    record = read_record(checkpoint_ref(session, job.issue).read())
    if record and record.outcome in {Outcome.PAUSED, Outcome.FAILED}:
        raise SkipEvent(f"The work on {issue.ref} was stopped while this job waited.")


def _resume(session: Context, number: int, after: Container[Outcome | None]) -> EventResult:
    """`after` holds the endings of the last run that this news can change."""
    record = read_record(checkpoint_ref(session, number).read())
    if record is None or record.outcome not in after:
        raise SkipEvent(f"No work on #{number} waits for this.")
    return EventResult.dispatched(dispatch_issue(session, number))


def _issue_meant(session: Context, remark: payloads.CommentCreated) -> int:
    require_authority(session, remark.comment.author)
    if not remark.on_pull_request:
        return remark.number
    pull = pulls.get(session.github, IssueRef(session.repo, remark.number))
    if pull.from_fork:
        raise SkipEvent("The pull request comes from a fork.")
    return _issue_of_branch(session, pull.head)


def _issue_of_branch(session: Context, branch: str) -> int:
    """People name their branches as we do, so the issue's checkpoint must name it too."""
    named = _BRANCH.match(branch)
    record = read_record(checkpoint_ref(session, int(named[1])).read()) if named else None
    if record is None or record.branch != branch:
        raise SkipEvent("The branch is not one of ours.")
    return record.issue


def _issue(session: Context, number: int) -> Issue:
    return issues.get(session.github, IssueRef(session.repo, number))


# SEAM: The tick, approvals, tasks and `event:` triggers.
_MOST_ROWS = 200
_OPEN_TO_ANYONE = ("issue", "pull_request", "discussion", "fork", "watch", "gollum")


def tick(session: Context) -> EventResult:
    report = poll.for_output(session, poll.run_poll(session))
    result = EventResult.done(*report.news, *(problem.text for problem in report.problems))
    result.details = render_dashboard(report, session.config.fleet, _MOST_ROWS)
    if report.limited_until:
        result.outcome = "waiting"
    elif not report.complete:
        result.include(
            EventResult.stopped_by(SquadError("The poll is incomplete. Mend its problems."))
        )
    return result


def approval(session: Context, remark: payloads.ApprovalComment) -> EventResult:
    resume = answer_approval(session, remark.number, remark.comment)
    if resume is None:
        raise SkipEvent("The comment resumes no work.")
    if "fleet" in resume.details:
        send_approved(session, resume.details)
        return EventResult.done(f"{resume.action} was approved and is done.")
    if "task" in resume.details:  # only its delivery is left, which any runner can do
        return _result([machines.run_task(session, resume.details["task"])])
    if resume.issue and "automation" not in resume.details:
        return EventResult.dispatched(dispatch_issue(session, resume.issue))
    return _result(automation.resume_firings(session, resume))


def task(session: Context, task: payloads.RunTask) -> EventResult:
    if not task.routed and (route := machines.route_task(session, task.id)).machine:
        return EventResult.dispatched(start_task_job(session, task.id, route))
    return _result([machines.run_task(session, task.id)])


def fire_triggers(session: Context, event: WorkflowEvent) -> EventResult | None:
    if not session.rules.squads or event.is_from_a_fork or event.is_our_comment:
        return None
    if event.text("inputs", "issue") or event.text("inputs", "task"):  # a job of our own
        return None
    if event.name.startswith(_OPEN_TO_ANYONE) and not people.has_authority(
        session.github, session.repo, event.sender
    ):
        return None
    outcomes = automation.fire_on_event(session, event.name, event.payload)
    return _result(outcomes) if outcomes else None


def _result(outcomes: list[JobOutcome]) -> EventResult:
    result = EventResult.done(*map(str, outcomes))
    result.pull_request_url = next((each.url for each in outcomes if each.url), "")
    if fault := next((each.fault for each in outcomes if each.fault), None):
        result.include(EventResult.stopped_by(fault))
    elif any(each.state == "waiting" for each in outcomes):
        result.outcome = "waiting"
    return result
