"""Carries out approvals that no job has taken up."""

from collections.abc import Iterator
from contextlib import suppress

from squad_fleet.core.gate import AwaitingApproval
from squad_fleet.fleet.polling.report import Report
from squad_fleet.jobs.lease import live_holder
from squad_fleet.pipeline.issue.checkpoint import read_record
from squad_fleet.pipeline.run import Outcome
from squad_fleet.services.approved_sends import send_approved
from squad_fleet.services.context import Session
from squad_fleet.services.dispatch import wake
from squad_fleet.services.governance import overlooked_approvals
from squad_fleet.services.issue import issue_ref


def resume_approved(session: Session, report: Report) -> Iterator[str]:
    for approved in overlooked_approvals(session):
        with report.noting(f"The approved {approved.action}"):
            if "fleet" in approved.details:
                with suppress(AwaitingApproval):  # its content has changed, so it asks again
                    send_approved(session, approved.details)
                    yield f"{approved.action} was approved and is done."
            elif approved.issue and _waits(session, approved.issue):
                yield wake(session, approved.issue)


def _waits(session: Session, issue: int) -> bool:
    files = issue_ref(session, issue).read()
    record = read_record(files)
    is_waiting = record is not None and record.outcome == Outcome.WAITING
    return is_waiting and not live_holder(files, session.host)
