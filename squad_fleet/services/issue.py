"""Puts together the run on one GitHub issue."""

from contextlib import AbstractContextManager
from datetime import timedelta

from squad_fleet.core.repos import IssueRef
from squad_fleet.git.state import ISSUE_REFS, StateRef
from squad_fleet.github import issues, people
from squad_fleet.pipeline.issue.branch import IssueBranches
from squad_fleet.pipeline.issue.branches import BranchSync
from squad_fleet.pipeline.issue.checkpoint import Authorization, IssueCheckpoint
from squad_fleet.pipeline.issue.delegation import DelegationCheck, DelegationTracker
from squad_fleet.pipeline.issue.intake import RunCause
from squad_fleet.pipeline.issue.job import IssueJob
from squad_fleet.pipeline.issue.publishing import IssuePublisher
from squad_fleet.pipeline.issue.reviewers import ReviewTracker
from squad_fleet.pipeline.pipeline import Pipeline
from squad_fleet.pipeline.ports import RunCheckpointer
from squad_fleet.pipeline.report import RunReport
from squad_fleet.services.context import Context
from squad_fleet.services.issues import FleetAdapter, with_inherited_authorization
from squad_fleet.services.pipeline import open_pipeline, working_change_for
from squad_fleet.verification.verifier import Verifier


def checkpoint_ref(session: Context, number: int) -> StateRef:
    name = f"{ISSUE_REFS}{number}"
    return StateRef(session.workspace.store, session.remote, name, session.host.clock)


def work_on_issue_by_command(session: Context, number: int) -> RunReport:
    """Whoever types the command vouches for the issue. Taking the lease proves their access."""
    session.use_default_branch()
    session.require_model()
    login = people.our_login(session.github, session.repo)
    issue, now = IssueRef(session.repo, number), session.host.clock.now()
    mandate = Authorization(login=login, how="command", issue=str(issue), at=now)
    return work_on_issue(session, number, RunCause(mandate=mandate, by_hand=True))


def work_on_issue(session: Context, number: int, start: RunCause) -> RunReport:
    default = session.use_default_branch()
    github, repository, store = session.github, session.repository, session.workspace.store
    footing = BranchSync(store, session.remote, repository.default_branch, default)
    publisher = IssuePublisher(
        IssueBranches(github, repository.name, store, session.remote), footing, session.gate
    )
    issue = issues.get(github, IssueRef(session.repo, number))
    others, config = FleetAdapter(session, issue), session.config

    def pipeline(
        checkpoint: IssueCheckpoint, keeper: RunCheckpointer
    ) -> AbstractContextManager[Pipeline]:
        run, peers = checkpoint.run, DelegationCheck(others, checkpoint, config.budget)
        base = run.progress.base
        verifier = Verifier(session.workspace, config, base, before_command=keeper.before_call)
        return open_pipeline(
            session, working_change_for(session, run, verifier), keeper, number, peers
        )

    # The reviewers come first: a stop that they hear must keep the others from acting.
    reviewers = ReviewTracker(github, session.workflow_github, issue.ref, footing)
    flow = IssueJob(
        github,
        issue,
        checkpoint_ref(session, number),
        publisher,
        pipeline,
        correspondents=(reviewers, DelegationTracker(github, issue.ref, others)),
        budget=config.budget,
        longest_command=timedelta(minutes=max(config.test_minutes, config.setup_minutes)),
    )
    with session.workspace.with_gpus(issue.has_label("needs:gpu")):
        return flow.run(with_inherited_authorization(session, issue, start))
