"""Joins an issue's run to the fleet."""

from contextlib import AbstractContextManager
from dataclasses import dataclass, replace
from datetime import timedelta
from functools import cached_property

from squad_fleet.core.errors import SquadError, Unfinished
from squad_fleet.core.repos import IssueRef
from squad_fleet.core.text import head_and_tail
from squad_fleet.fleet.delegation import escalation
from squad_fleet.fleet.delegation.delegator import Delegator
from squad_fleet.fleet.delegation.records import OriginAuthorization
from squad_fleet.fleet.delegation.request import DelegationRequest
from squad_fleet.fleet.delegation.sending import send_delegation
from squad_fleet.fleet.delegation.targets import DelegationCandidate, delegation_candidates
from squad_fleet.fleet.discovery.directory import SquadDirectory
from squad_fleet.fleet.polling.delegations import read_delegations, through_relays
from squad_fleet.fleet.polling.report import WAITING, Delegation, PollReport
from squad_fleet.git.state import ISSUE_REFS, StateRef
from squad_fleet.github import issues, people, pulls, repositories
from squad_fleet.github.errors import Forbidden, NotFound, RateLimited, Unavailable
from squad_fleet.github.models import Issue
from squad_fleet.jobs.runner import Checkpointer
from squad_fleet.pipeline.issue.branch_sync import BranchSync
from squad_fleet.pipeline.issue.checkpoint import Authorization, ChildIssue, IssueCheckpoint
from squad_fleet.pipeline.issue.delegation import DelegationCheck, DelegationTracker
from squad_fleet.pipeline.issue.feedback import ReviewTracker
from squad_fleet.pipeline.issue.intake import TRIGGER_LABEL, RunCause
from squad_fleet.pipeline.issue.job import IssueJob
from squad_fleet.pipeline.issue.publishing import IssuePublisher
from squad_fleet.pipeline.pipeline import Pipeline
from squad_fleet.pipeline.report import RunReport
from squad_fleet.pipeline.results import Proposal
from squad_fleet.services import fleet
from squad_fleet.services.context import Context, TrustedContext
from squad_fleet.services.discovery import directory
from squad_fleet.services.governance import gate_for
from squad_fleet.services.pipeline import open_pipeline, working_change_for
from squad_fleet.services.unattended import github_publisher
from squad_fleet.verification.verifier import Verifier

_LONGEST_DELIVERY = 8_000
_MOST_PULLS = 4


def with_inherited_authorization(
    context: TrustedContext, issue: Issue, start: RunCause
) -> RunCause:
    """A trusted delegation rests on the act that set its chain going."""
    if start.authorization or issue.has_label(TRIGGER_LABEL):
        return start
    if (act := fleet.may_start(context, issue).act) is None:
        return start
    # Dated so that it vouches for nothing that was added to the issue after it was sent.
    mandate = Authorization(login=act.login, how=act.how, issue=str(act.issue), at=issue.created_at)
    return replace(start, authorization=mandate)


class _ProposedRequest(DelegationRequest):
    @property
    def resume(self) -> dict[str, str]:
        """An approval wakes the issue's run, which sends it."""
        return {}


@dataclass
class FleetAdapter:
    context: TrustedContext
    issue: Issue

    def describe(self) -> list[str]:
        return [self.context.host.secrets.redact(str(each)) for each in self._candidates]

    def objection(self, proposal: Proposal, mandate: Authorization) -> str | None:
        """Names no squad up the chain, since those may be more private than we are."""
        if not SquadDirectory([each.squad for each in self._candidates]).named(proposal.squad):
            return f"{proposal.squad} is not among the squads that can be asked."
        try:
            self._delegator.check(self._request(proposal, mandate))
        except escalation.ChainRefused as broken:
            escalation.escalate_refusal(self._delegator.own, broken)
            headline = broken.title.partition(":")[0]
            return f"{headline}: this work may not go to {proposal.squad}. Plan it here."
        except (RateLimited, Unavailable):
            raise
        except Unfinished:
            return "Where this work came from cannot be checked, so it cannot go on. Plan it here."
        except SquadError as error:
            return f"{proposal.squad} cannot be asked this: {error}"
        return None

    def send(self, proposal: Proposal, mandate: Authorization) -> None:
        plan = self._delegator.check(self._request(proposal, mandate), escalate=True)
        # An interrupted run may have sent it, and it may have ended since.
        earlier = [each.state for each in self._delegations() if each.record.request == plan.key]
        if not earlier or earlier[-1] in {*WAITING, "unknown"}:
            sent = send_delegation(self._delegator.own, plan)
            self.context.host.progress(f"Delegated to {sent.url} {sent.problem}".strip())

    def children(self) -> list[ChildIssue]:
        return [
            ChildIssue(
                squad=each.record.squad,
                issue=str(each.record.child),
                url=self.context.github.urls.issue_url(each.record.child),
                state=each.state,
                reason=each.reason,
            )
            for each in self._delegations()
        ]

    def delivery(self, child: ChildIssue) -> str:
        found = (each for each in self._delegations() if str(each.record.child) == child.issue)
        pulls = [IssueRef.parse(url) for each in found for url in each.merged][-_MOST_PULLS:]
        accounts = [self._account(pull, _LONGEST_DELIVERY // len(pulls)) for pull in pulls]
        text = "\n\n".join(accounts) or "The issue was closed as done, without a pull request."
        return head_and_tail(self.context.host.secrets.redact(text), _LONGEST_DELIVERY + 1000)

    @cached_property
    def _delegator(self) -> Delegator:
        return fleet.delegator_for(self.context)

    @cached_property
    def _candidates(self) -> list[DelegationCandidate]:
        context, task = self.context, f"{self.issue.title}\n{self.issue.body}"
        if not (found := directory(context)).complete:
            context.host.progress("Some squads could not be read. `squad discover` says why.")
        if not found.squads:
            return []
        return list(delegation_candidates(self._delegator.own, found, task))

    def _request(self, proposal: Proposal, mandate: Authorization) -> DelegationRequest:
        return _ProposedRequest(
            squad=proposal.squad,
            text=proposal.request,
            criteria=tuple(proposal.criteria),
            parent=self.issue.ref,
            act=OriginAuthorization(
                login=mandate.login, how=mandate.how, issue=IssueRef.parse(mandate.issue)
            ),
        )

    def _delegations(self) -> list[Delegation]:
        github, report = self.context.github, PollReport()
        found = through_relays(
            github, read_delegations(github, {self.issue.ref: False}, report), report
        )
        if not (found or report.complete):
            raise Unavailable(report.problems[0].text)
        return found

    def _account(self, pull: IssueRef, limit: int) -> str:
        github = self.context.github
        try:
            if self.context.repository.private or not repositories.get(github, pull.repo).private:
                return pulls.describe_changes(github, pull, limit)
        except (Forbidden, NotFound):
            return "A pull request was merged, which our token may not read."
        return "A pull request was merged. It is private and we are public, so it is not shown."


# SEAM: Puts together the run on one GitHub issue.
def checkpoint_ref(context: Context, number: int) -> StateRef:
    name = f"{ISSUE_REFS}{number}"
    return StateRef(context.workspace.store, context.remote, name, context.host.clock)


def work_on_issue_by_command(context: TrustedContext, number: int) -> RunReport:
    """Whoever types the command vouches for the issue. Taking the lease proves their access."""
    context.require_model()
    login = people.our_login(context.github, context.repo)
    issue, now = IssueRef(context.repo, number), context.host.clock.now()
    mandate = Authorization(login=login, how="command", issue=str(issue), at=now)
    return work_on_issue(context, number, RunCause(authorization=mandate, by_hand=True))


def work_on_issue(context: TrustedContext, number: int, start: RunCause) -> RunReport:
    github, default_branch = context.github, context.repository.default_branch
    sync = BranchSync(context.workspace.store, context.remote, default_branch, context.head)
    issue = issues.get(github, IssueRef(context.repo, number))
    others, config = FleetAdapter(context, issue), context.config

    def pipeline(
        checkpoint: IssueCheckpoint, keeper: Checkpointer
    ) -> AbstractContextManager[Pipeline]:
        run, peers = checkpoint.run, DelegationCheck(others, checkpoint, config.budget)
        base = run.progress.base
        verifier = Verifier(context.workspace, config, base, before_command=keeper.before_call)
        return open_pipeline(
            context, working_change_for(context, run, verifier), keeper, number, peers
        )

    # The reviewers come first: a stop that they hear must keep the others from acting.
    reviewers = ReviewTracker(github, context.workflow_github, issue.ref, sync)
    job = IssueJob(
        github,
        issue,
        with_inherited_authorization(context, issue, start),
        checkpoint_ref(context, number),
        sync,
        IssuePublisher(github_publisher(context), sync, gate_for(context)),
        pipeline,
        feedback_sources=(reviewers, DelegationTracker(github, issue.ref, others)),
        budget=config.budget,
        longest_command=timedelta(minutes=max(config.test_minutes, config.setup_minutes)),
    )
    with context.workspace.with_gpus(issue.has_label("needs:gpu")):
        return job.run()
