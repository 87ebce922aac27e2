"""The tick, approvals, tasks and `event:` triggers."""

from squad_fleet.action import activities
from squad_fleet.action.handlers import SkipEvent
from squad_fleet.action.payloads import WorkflowEvent
from squad_fleet.action.result import EventResult
from squad_fleet.core.errors import SquadError
from squad_fleet.fleet.polling.dashboard import render_dashboard
from squad_fleet.github import people
from squad_fleet.jobs.outcome import JobOutcome
from squad_fleet.services import automation, machines
from squad_fleet.services.approved_sends import send_approved
from squad_fleet.services.context import Context
from squad_fleet.services.dispatch import dispatch_issue, start_task_job
from squad_fleet.services.governance import answer_approval
from squad_fleet.services.polling import poll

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


def approval(session: Context, remark: activities.ApprovalComment) -> EventResult:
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


def task(session: Context, task: activities.RunTask) -> EventResult:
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
