"""Carries out approvals that no job has taken up."""

from collections.abc import Iterator
from contextlib import suppress

from squad_fleet.core.gate import AwaitingApproval
from squad_fleet.fleet.polling.report import PollReport
from squad_fleet.jobs.lease import live_holder
from squad_fleet.pipeline.issue.checkpoint import read_record
from squad_fleet.pipeline.run import Outcome
from squad_fleet.services.approved_sends import send_approved
from squad_fleet.services.context import Context
from squad_fleet.services.dispatch import dispatch_issue
from squad_fleet.services.governance import overlooked_approvals
from squad_fleet.services.issue import checkpoint_ref


def resume_approved(session: Context, report: PollReport) -> Iterator[str]:
    for approved in overlooked_approvals(session):
        with report.noting(f"The approved {approved.action}"):
            if "fleet" in approved.details:
                with suppress(AwaitingApproval):  # its content has changed, so it asks again
                    send_approved(session, approved.details)
                    yield f"{approved.action} was approved and is done."
            elif approved.issue and _waits(session, approved.issue):
                yield dispatch_issue(session, approved.issue)


def _waits(session: Context, issue: int) -> bool:
    files = checkpoint_ref(session, issue).read()
    record = read_record(files)
    is_waiting = record is not None and record.outcome == Outcome.WAITING
    return is_waiting and not live_holder(files, session.host)
