"""Joins budgets and approvals to a session."""

import hashlib
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache

from squad_fleet.agent.meter import Allowance, Meter
from squad_fleet.core.errors import SquadError
from squad_fleet.core.gate import Gate
from squad_fleet.github.models import Comment
from squad_fleet.governance.approvals.answers import Resume, hear_comment, overlooked
from squad_fleet.governance.approvals.comments import Desk
from squad_fleet.governance.approvals.gate import PolicyGate
from squad_fleet.governance.approvals.requests import Requests
from squad_fleet.governance.budget.ledger import Ledger
from squad_fleet.governance.budget.meter import BudgetMeter, Work
from squad_fleet.governance.budget.outbox import Outbox
from squad_fleet.governance.budget.report import Report, report
from squad_fleet.governance.journal import Journal
from squad_fleet.services.context import Session


def gate_for(session: Session, squad: str | None = None) -> Gate:
    """For the work of `squad`, or for work that has no squad."""
    desk = cache(lambda: _desk(session))
    return PolicyGate(session.host, session.rules, squad, lambda: _requests(session), desk)


@contextmanager
def spending(
    session: Session,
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
    ledger = Ledger(journal_for(session) if in_ref else None, _outbox(session))
    work = Work(purpose, issue, squad)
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


def answer_approval(session: Session, issue: int, comment: Comment) -> Resume | None:
    """Acts on `/squad approve` and `/squad deny`. None if there is nothing to resume."""
    return hear_comment(_requests(session), _desk(session), issue, comment)


def overlooked_approvals(session: Session) -> list[Resume]:
    return overlooked(_requests(session), _desk(session))


def budget_report(session: Session, days: int) -> Report:
    rules, now, outbox = session.rules, session.host.clock.now(), _outbox(session)
    try:
        journal = journal_for(session) if rules.all or session.in_repository else None
        return report(rules, Ledger(journal, outbox), now, days)
    except SquadError as error:
        return report(rules, Ledger(None, outbox), now, days, problems=[str(error)])


def journal_for(session: Session) -> Journal:
    return Journal(session.state)


def _requests(session: Session) -> Requests:
    return Requests(journal_for(session), session.host.clock)


def _desk(session: Session) -> Desk:
    return Desk(session.github, session.repo)


def _outbox(session: Session) -> Outbox:
    project = hashlib.sha256(bytes(session.root)).hexdigest()[:16]
    return Outbox(session.host.cache_dir / "spend" / project)
