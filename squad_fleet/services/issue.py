"""Puts together the run on one GitHub issue."""

from contextlib import AbstractContextManager
from datetime import timedelta

from squad_fleet.core.repos import IssueRef
from squad_fleet.git.state import ISSUE_REFS, StateRef
from squad_fleet.github import issues, people
from squad_fleet.pipeline.issue.branch import Branches
from squad_fleet.pipeline.issue.branches import Footing
from squad_fleet.pipeline.issue.checkpoint import Checkpoint, Mandate
from squad_fleet.pipeline.issue.delegation import Relay, Vetting
from squad_fleet.pipeline.issue.intake import Start
from squad_fleet.pipeline.issue.job import IssueFlow
from squad_fleet.pipeline.issue.publishing import Publisher
from squad_fleet.pipeline.issue.reviewers import Reviewers
from squad_fleet.pipeline.pipeline import Pipeline
from squad_fleet.pipeline.ports import Keeper
from squad_fleet.pipeline.report import Report
from squad_fleet.services.context import Session
from squad_fleet.services.issues import OtherSquads, with_inherited_mandate
from squad_fleet.services.pipeline import open_pipeline, worksite_for
from squad_fleet.verification.verifier import Verifier


def issue_ref(session: Session, number: int) -> StateRef:
    name = f"{ISSUE_REFS}{number}"
    return StateRef(session.workspace.store, session.remote, name, session.host.clock)


def work_on_issue_by_command(session: Session, number: int) -> Report:
    """Whoever types the command vouches for the issue. Taking the lease proves their access."""
    session.use_default_branch()
    session.require_model()
    login = people.our_login(session.github, session.repo)
    issue, now = IssueRef(session.repo, number), session.host.clock.now()
    mandate = Mandate(login=login, how="command", issue=str(issue), at=now)
    return work_on_issue(session, number, Start(mandate=mandate, by_hand=True))


def work_on_issue(session: Session, number: int, start: Start) -> Report:
    default = session.use_default_branch()
    github, repository, store = session.github, session.repository, session.workspace.store
    footing = Footing(store, session.remote, repository.default_branch, default)
    publisher = Publisher(
        Branches(github, repository.name, store, session.remote), footing, session.gate
    )
    issue = issues.get(github, IssueRef(session.repo, number))
    others, config = OtherSquads(session, issue), session.config

    def pipeline(checkpoint: Checkpoint, keeper: Keeper) -> AbstractContextManager[Pipeline]:
        run, peers = checkpoint.run, Vetting(others, checkpoint, config.budget)
        base = run.progress.base
        verifier = Verifier(session.workspace, config, base, before_command=keeper.before_call)
        return open_pipeline(session, worksite_for(session, run, verifier), keeper, number, peers)

    # The reviewers come first: a stop that they hear must keep the others from acting.
    reviewers = Reviewers(github, session.workflow_github, issue.ref, footing)
    flow = IssueFlow(
        github,
        issue,
        issue_ref(session, number),
        publisher,
        pipeline,
        correspondents=(reviewers, Relay(github, issue.ref, others)),
        budget=config.budget,
        longest_command=timedelta(minutes=max(config.test_minutes, config.setup_minutes)),
    )
    with session.workspace.with_gpus(issue.has_label("needs:gpu")):
        return flow.run(with_inherited_mandate(session, issue, start))
