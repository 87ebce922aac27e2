"""Joins budgets and approvals to a session."""

import hashlib
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache

from squad_fleet.agent.meter import Allowance, Meter
from squad_fleet.core.errors import SquadError
from squad_fleet.core.gate import Gate
from squad_fleet.github.models import Comment
from squad_fleet.governance.approvals.answers import (
    ApprovedWork,
    apply_comment,
    apply_missed_answers,
)
from squad_fleet.governance.approvals.comments import ApprovalComments
from squad_fleet.governance.approvals.gate import PolicyGate
from squad_fleet.governance.approvals.requests import ApprovalStore
from squad_fleet.governance.budget.ledger import SpendLedger
from squad_fleet.governance.budget.meter import BudgetMeter, MeteredWork
from squad_fleet.governance.budget.outbox import SpendOutbox
from squad_fleet.governance.budget.report import BudgetReport, build_budget_report
from squad_fleet.governance.journal import RecordStore
from squad_fleet.services.context import Context


def gate_for(session: Context, squad: str | None = None) -> Gate:
    """For the work of `squad`, or for work that has no squad."""
    desk = cache(lambda: _approval_comments(session))
    return PolicyGate(session.host, session.rules, squad, lambda: _approval_requests(session), desk)


@contextmanager
def spending(
    session: Context,
    purpose: str,
    issue: int | None = None,
    limit: Allowance | None = None,
    squad: str | None = None,
) -> Iterator[Meter]:
    """`purpose` is stored where all can read it: a fixed word, never a user's text."""
    host, rules = session.host, session.rules
    # With nothing to enforce, a question asked on a laptop is no reason to push to a remote.
    is_shared = issue or host.env.get("GITHUB_ACTIONS")
    in_ref = rules.all or (session.in_repository and (is_shared or not session.has_remote))
    ledger = SpendLedger(record_store_for(session) if in_ref else None, _outbox(session))
    work = MeteredWork(purpose, issue, squad)
    meter = BudgetMeter(host, session.config, rules, ledger, gate_for(session, squad), work)
    if limit:
        meter.narrow(limit)
    try:
        yield meter
    except BaseException as error:
        meter.settle(error)
        raise
    finally:
        session.dollars_spent += meter.usage.dollars
    meter.settle(None)


def answer_approval(session: Context, issue: int, comment: Comment) -> ApprovedWork | None:
    """Acts on `/squad approve` and `/squad deny`. None if there is nothing to resume."""
    return apply_comment(_approval_requests(session), _approval_comments(session), issue, comment)


def overlooked_approvals(session: Context) -> list[ApprovedWork]:
    return apply_missed_answers(_approval_requests(session), _approval_comments(session))


def budget_report(session: Context, days: int) -> BudgetReport:
    rules, now, outbox = session.rules, session.host.clock.now(), _outbox(session)
    try:
        journal = record_store_for(session) if rules.all or session.in_repository else None
        return build_budget_report(rules, SpendLedger(journal, outbox), now, days)
    except SquadError as error:
        return build_budget_report(
            rules, SpendLedger(None, outbox), now, days, problems=[str(error)]
        )


def record_store_for(session: Context) -> RecordStore:
    return RecordStore(session.state)


def _approval_requests(session: Context) -> ApprovalStore:
    return ApprovalStore(record_store_for(session), session.host.clock)


def _approval_comments(session: Context) -> ApprovalComments:
    return ApprovalComments(session.github, session.repo)


def _outbox(session: Context) -> SpendOutbox:
    project = hashlib.sha256(bytes(session.root)).hexdigest()[:16]
    return SpendOutbox(session.host.cache_dir / "spend" / project)
