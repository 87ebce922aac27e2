"""Wakes issues whose delegations have ended."""

from collections.abc import Iterator

from squad_fleet.fleet.polling.report import PollReport
from squad_fleet.fleet.polling.states import Delegation
from squad_fleet.pipeline.issue.checkpoint import read_record
from squad_fleet.pipeline.run import Outcome
from squad_fleet.services.context import Context
from squad_fleet.services.dispatch import dispatch_issue
from squad_fleet.services.issue import checkpoint_ref

_UNDER_WAY = {"open", "in_review", "unknown"}


def resume_parents(session: Context, report: PollReport) -> Iterator[str]:
    still_open = {issue.ref for issue in report.issues_of(session.repository.name) or []}
    for parent in filter(still_open.__contains__, report.by_parent):
        children = [each for each in report.delegations if each.parent == parent]
        with report.noting(parent):
            if _has_news(session, parent.number, children):
                yield dispatch_issue(session, parent.number)


def _has_news(session: Context, issue: int, children: list[Delegation]) -> bool:
    if all(each.state in _UNDER_WAY or each.record.tracking for each in children):
        return False
    record = read_record(checkpoint_ref(session, issue).read())
    if record is None or record.outcome != Outcome.WAITING or not record.progress.proposals:
        return False
    states = {str(each.record.child): each.state for each in children}
    return record.children.is_news(states, record.progress.proposals)
