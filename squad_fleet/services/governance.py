"""Finds the SQUAD.md files that are in force, and those that are still drafts."""

import hashlib
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path

from squad_fleet.agent.meter import Allowance, Meter
from squad_fleet.core.errors import BadInput, SquadError
from squad_fleet.core.files import Files, Folder
from squad_fleet.core.gate import Gate
from squad_fleet.git.checkout import Checkout
from squad_fleet.github.models import Comment
from squad_fleet.governance.approvals.answers import (
    ApprovedWork,
    apply_comment,
    apply_missed_answers,
)
from squad_fleet.governance.approvals.comments import ApprovalComments
from squad_fleet.governance.approvals.gate import PolicyGate
from squad_fleet.governance.approvals.requests import ApprovalStore
from squad_fleet.governance.budget.ledger import SpendLedger, SpendOutbox
from squad_fleet.governance.budget.meter import BudgetMeter, MeteredWork
from squad_fleet.governance.budget.report import BudgetReport, build_budget_report
from squad_fleet.governance.definitions.model import Squad
from squad_fleet.governance.definitions.reader import (
    DEFINITION_GLOB,
    SQUADS_FOLDER,
    misplaced_definitions,
    read_squads,
)
from squad_fleet.governance.records import RecordStore
from squad_fleet.governance.rules import Rules
from squad_fleet.services.config import load_config
from squad_fleet.services.context import Context


def rules_for(session: Context) -> Rules:
    for warning in misplaced_definitions(session.root, session.host.cwd):
        session.host.progress(f"warning: {warning}")
    squads, settings = [], session.config.governance
    if files := _default_branch(session):
        squads, settings = read_squads(files), load_config(files, {}).governance
    for file in sorted(session.root.glob(DEFINITION_GLOB)):
        _refuse_if_out_of_reach(session.root, file.relative_to(session.root), squads)
    rules = Rules(squads, settings, _drafts(session, squads))
    for draft in rules.drafts:
        session.host.progress(
            f"{draft.path} is not on the default branch as it is here. Until then it can only "
            "tighten limits and policies, and nothing new in it runs unattended."
        )
    return rules


def default_commit(checkout: Checkout) -> str | None:
    """The default branch as this clone knows it, or else the present one."""
    remotes = "refs/remotes/origin/"
    named = checkout.git.optional("symbolic-ref", "--quiet", f"{remotes}HEAD")
    for branch in [named.removeprefix(remotes)] if named else ["main", "master"]:
        if branch == checkout.branch:
            break
        if commit := checkout.resolve(remotes + branch) or checkout.resolve(f"refs/heads/{branch}"):
            return commit
    return checkout.head


def _default_branch(session: Context) -> Files | None:
    """Outside a repository, the folder is all that there is."""
    if not isinstance(session.files, Folder) or not session.in_repository:
        return session.files
    return _with_squads(session, default_commit(session.checkout))


def _drafts(session: Context, in_force: list[Squad]) -> list[Squad]:
    drafts = [squad for squad in read_squads(Folder(session.root)) if squad not in in_force]
    if isinstance(session.files, Folder) or not drafts:
        return drafts
    # What a clone that is behind GitHub still holds is nobody's draft.
    checkout = session.checkout
    fetched = checkout.resolve(f"refs/remotes/origin/{session.repository.default_branch}")
    files = _with_squads(session, fetched or checkout.head)
    outdated = read_squads(files) if files else []
    return [squad for squad in drafts if squad not in outdated]


def _with_squads(session: Context, commit: str | None) -> Files | None:
    if commit and session.checkout.git.optional(
        "rev-parse", "-q", "--verify", f"{commit}:{SQUADS_FOLDER}"
    ):
        return session.workspace.store.files(commit)
    return None


def _refuse_if_out_of_reach(root: Path, path: Path, in_force: list[Squad]) -> None:
    if any(squad.path == path.as_posix() for squad in in_force):
        return
    for folder in path.parents[:-1]:
        if (root / folder).is_symlink() or (root / folder / ".git").exists():
            raise BadInput(
                f"{path} cannot be read from a commit, since {folder} is a link or a submodule. "
                "Commit the files themselves."
            )


# SEAM: Joins budgets and approvals to a session.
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
