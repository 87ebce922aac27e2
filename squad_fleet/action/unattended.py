"""The tick, approvals, tasks and `event:` triggers."""

from squad_fleet.action import activities
from squad_fleet.action.handlers import Ignored
from squad_fleet.action.payloads import Event
from squad_fleet.action.result import Result
from squad_fleet.core.errors import SquadError
from squad_fleet.fleet.polling.dashboard import board
from squad_fleet.github import people
from squad_fleet.jobs.outcome import Outcome
from squad_fleet.services import automation, machines
from squad_fleet.services.approved_sends import send_approved
from squad_fleet.services.context import Session
from squad_fleet.services.dispatch import start_task, wake
from squad_fleet.services.governance import answer_approval
from squad_fleet.services.polling import poll

_MOST_ROWS = 200
_OPEN_TO_ANYONE = ("issue", "pull_request", "discussion", "fork", "watch", "gollum")


def tick(session: Session) -> Result:
    report = poll.for_output(session, poll.tick(session))
    result = Result.done(*report.news, *(problem.text for problem in report.problems))
    result.details = board(report, session.config.fleet, _MOST_ROWS)
    if report.limited_until:
        result.outcome = "waiting"
    elif not report.complete:
        result.include(Result.stopped_by(SquadError("The poll is incomplete. Mend its problems.")))
    return result


def approval(session: Session, remark: activities.Approval) -> Result:
    resume = answer_approval(session, remark.number, remark.comment)
    if resume is None:
        raise Ignored("The comment resumes no work.")
    if "fleet" in resume.details:
        send_approved(session, resume.details)
        return Result.done(f"{resume.action} was approved and is done.")
    if "task" in resume.details:  # only its delivery is left, which any runner can do
        return _result([machines.run_task(session, resume.details["task"])])
    if resume.issue and "automation" not in resume.details:
        return Result.dispatched(wake(session, resume.issue))
    return _result(automation.resume(session, resume))


def task(session: Session, task: activities.Task) -> Result:
    if not task.routed and (route := machines.route_task(session, task.id)).machine:
        return Result.dispatched(start_task(session, task.id, route))
    return _result([machines.run_task(session, task.id)])


def fire_triggers(session: Session, event: Event) -> Result | None:
    if not session.rules.squads or event.is_from_a_fork or event.is_our_comment:
        return None
    if event.text("inputs", "issue") or event.text("inputs", "task"):  # a job of our own
        return None
    if event.name.startswith(_OPEN_TO_ANYONE) and not people.has_authority(
        session.github, session.repo, event.sender
    ):
        return None
    outcomes = automation.on_event(session, event.name, event.payload)
    return _result(outcomes) if outcomes else None


def _result(outcomes: list[Outcome]) -> Result:
    result = Result.done(*map(str, outcomes))
    result.pull_request_url = next((each.url for each in outcomes if each.url), "")
    if fault := next((each.fault for each in outcomes if each.fault), None):
        result.include(Result.stopped_by(fault))
    elif any(each.state == "waiting" for each in outcomes):
        result.outcome = "waiting"
    return result
