"""Keeps an issue's run in its ref, under the lease, and shows its progress."""

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, suppress
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from functools import cached_property
from typing import Protocol

from squad_fleet.core.errors import BadInput, Refused, SquadError, Unfinished
from squad_fleet.core.files import Files
from squad_fleet.core.host import Host
from squad_fleet.core.retry import TransientError
from squad_fleet.git.refs import NotFastForward, WorkflowsRefused
from squad_fleet.git.state import StateRef
from squad_fleet.github import issues, labels
from squad_fleet.github.client import GitHub
from squad_fleet.github.errors import RateLimited, Unavailable
from squad_fleet.github.models import Issue
from squad_fleet.jobs.lease import DEFAULT_LEASE_TIME, Lease, LeaseHeld, LeaseLost, live_holder
from squad_fleet.pipeline.issue import intake
from squad_fleet.pipeline.issue.checkpoint import (
    IssueCheckpoint,
    IssueRecord,
    as_files,
    read_checkpoint,
    read_record,
)
from squad_fleet.pipeline.issue.intake import TRIGGER_LABEL, IssueInstructions, RunCause
from squad_fleet.pipeline.issue.publishing import IssuePublisher
from squad_fleet.pipeline.issue.status import StatusComment
from squad_fleet.pipeline.pipeline import Pipeline
from squad_fleet.pipeline.ports import RunCheckpointer
from squad_fleet.pipeline.report import RunReport, Summary
from squad_fleet.pipeline.run import Outcome, PipelineRun

_LOOK_FOR_A_STOP_EVERY = timedelta(seconds=1)
_SHARE_OF_BUDGET_UNSAVED = 0.1


@dataclass
class IssueCheckpointer:
    host: Host
    lease: Lease
    checkpoint: IssueCheckpoint
    status: StatusComment
    budget: float
    _looked_at: datetime = field(init=False)
    _dollars_saved: float = field(init=False)

    def __post_init__(self) -> None:
        self._looked_at = self.host.clock.now()
        self._dollars_saved = self._dollars

    def save(self, run: PipelineRun | None = None) -> None:
        self.write(f"Checkpoint: {self.checkpoint.run.handoff.status}")
        self.status.show_progress(self.checkpoint)
        self._looked_at = self.host.clock.now()  # a write also brings news of a stop

    def write(self, message: str, release: bool = False, *, mid_step: bool = False) -> None:
        files = as_files(self.checkpoint, self.lease.files, self.status.store, self.host.secrets)
        self.lease.write(files, message, release, mid_step=mid_step)
        self._dollars_saved = self._dollars

    def before_call(self) -> None:
        # What a killed run has not saved is missing from the issue's total for good.
        if self._dollars - self._dollars_saved > self.budget * _SHARE_OF_BUDGET_UNSAVED:
            self.write("Record the spend", mid_step=True)
        self.lease.renew()
        self.obey_a_stop()

    def obey_a_stop(self, *, look_now: bool = False) -> None:
        now = self.host.clock.now()
        if look_now or now - self._looked_at >= _LOOK_FOR_A_STOP_EVERY:
            self._looked_at = now
            self.lease.stop_requested()
        holder = live_holder(self.lease.files, self.host)
        if holder and holder.stop:
            raise Unfinished(holder.stop)

    @property
    def _dollars(self) -> float:
        return self.checkpoint.run.progress.usage.dollars


# SEAM: One run on one issue: take the lease, catch up, advance the pipeline, publish, report.
_PUSH_ATTEMPTS = 3
_MOST_DEATHS = 3


class FeedbackSource(Protocol):
    """Someone else with a say in the run: the pull request's reviewers, or other squads."""

    def listen(self, checkpoint: IssueCheckpoint) -> None:
        """Takes up their news before the roles start, and again when they have finished."""

    def respond(self, checkpoint: IssueCheckpoint, report: RunReport) -> None:
        """Acts on how the roles ended. A rerun calls it again."""


@dataclass
class IssueJob:
    github: GitHub
    issue: Issue
    ref: StateRef
    publisher: IssuePublisher
    open_pipeline: Callable[[IssueCheckpoint, RunCheckpointer], AbstractContextManager[Pipeline]]
    correspondents: Sequence[FeedbackSource]
    budget: float
    longest_command: timedelta

    def run(self, start: RunCause) -> RunReport:
        intake.require_workable(self.issue, self.publisher.branches.repo)
        # Asked before the lease too, so that a refused run writes nothing at all.
        record = self._saved_record()
        if not (self._new_order(start, record) or record):
            return RunReport(Outcome.SKIPPED, f"{self.issue.ref} is not labelled {TRIGGER_LABEL}.")
        host = self.github.host
        # It is renewed when half is left, and that half must outlast a run of the tests.
        duration = max(DEFAULT_LEASE_TIME, 3 * self.longest_command)
        try:
            with Lease(self.ref, host, duration) as lease:
                if (checkpoint := self._open(lease.files, start)) is None:
                    return RunReport(Outcome.SKIPPED, f"The work on {self.issue.ref} has ended.")
                return self._attend(
                    IssueCheckpointer(host, lease, checkpoint, self._status, self.budget)
                )
        except (LeaseHeld, LeaseLost) as error:
            return RunReport(Outcome.SKIPPED, str(error))

    @cached_property
    def _status(self) -> StatusComment:
        return StatusComment(self.github, self.issue.ref, self.publisher.branches.store)

    def _saved_record(self) -> IssueRecord | None:
        files = self.ref.read()
        try:
            return read_record(files)
        except BadInput as error:
            advice = f"To start afresh, run `git push origin --delete {self.ref.name}`."
            raise BadInput(f"{error} {advice}") from error

    def _new_order(
        self, start: RunCause, record: IssueRecord | None
    ) -> intake.AuthorizedText | None:
        try:
            return intake.newly_authorized_text(self.github, self.issue, start, record)
        except intake.EditedSinceLabelled as refusal:
            self._status.show_refusal(refusal)
            labels.remove(self.github, self.issue, TRIGGER_LABEL)
            raise
        except Refused:
            # A label from someone without authority must not block the reviews of finished work.
            if record and record.outcome and record.outcome.is_final and not start.labelled:
                return None
            raise

    def _open(self, files: Files, start: RunCause) -> IssueCheckpoint | None:
        orders = IssueInstructions(self.github, self.issue, self.publisher.footing)
        checkpoint = read_checkpoint(files)
        order = self._new_order(start, checkpoint.record if checkpoint else None)
        if checkpoint is None:
            return orders.begin(order) if order else None
        self.publisher.footing.restore(checkpoint, files)
        if start.by_hand:
            checkpoint.record.resumed_by_hand = self.github.host.clock.now()
        if order:
            return orders.renew(checkpoint, order)
        if orders.pull_request_is_closed(checkpoint):
            return None
        if not checkpoint.run.is_over:
            orders.hear_comments(checkpoint)
        elif checkpoint.record.is_published:
            # If a person's commit breaks the tests, we say so, and mend it only when asked.
            checkpoint.run.may_retry = start.by_hand
            if start.by_hand:
                checkpoint.run.progress.retries = 0
        return checkpoint

    def _attend(self, keeper: IssueCheckpointer) -> RunReport:
        """However the work ends, it is saved and the issue is told."""
        run = keeper.checkpoint.run
        try:
            report = self._work(keeper)
        except LeaseLost:
            raise
        except SquadError as error:
            report = RunReport.stopped_by(error, run)
        except KeyboardInterrupt:
            report = RunReport.stopped_by(Unfinished("The run was cancelled."), run)
        except Exception as error:
            surprise = SquadError(f"An unexpected {type(error).__name__}; the job's log has more.")
            self._end(keeper, RunReport.stopped_by(surprise, run))
            raise
        return self._end(keeper, report)

    def _end(self, keeper: IssueCheckpointer, report: RunReport) -> RunReport:
        checkpoint, record = keeper.checkpoint, keeper.checkpoint.record
        report.branch, report.commit = record.head and record.branch, record.head
        record.outcome = report.outcome
        if report.error:  # a cancelled job has only seconds, and the work matters most
            keeper.write(f"Checkpoint: {report.outcome}")
        self._status.show_end(checkpoint, report)
        self._status.tell_reviewers(checkpoint, report)
        self._take_label_off(checkpoint)
        keeper.write(f"End: {report.outcome}", release=True)
        return report

    def _work(self, keeper: IssueCheckpointer) -> RunReport:
        checkpoint, record = keeper.checkpoint, keeper.checkpoint.record
        record.branch = record.branch or self.publisher.branches.find(record.issue)
        self._listen(checkpoint)
        if keeper.lease.deaths >= _MOST_DEATHS:  # or the poll would pay for this step for ever
            raise Unfinished(
                f"{_MOST_DEATHS} runs in a row died at the same step. Look in their logs for the "
                "cause, such as too little memory or the job's time limit."
            )
        record.outcome = None
        if checkpoint.run.has_a_turn_next:
            self._status.show_progress(checkpoint)
        while True:
            report = self._advance_and_publish(keeper)
            for correspondent in self.correspondents:
                correspondent.respond(checkpoint, report)
            if not report.outcome.is_final:
                return report
            # An event that came meanwhile may have found the lease taken. The poll looks too, so
            # a failure to look does not spoil finished work.
            with suppress(Unavailable, RateLimited, TransientError):
                self._listen(checkpoint)
            if checkpoint.run.is_over:
                return report
            keeper.save(checkpoint.run)

    def _listen(self, checkpoint: IssueCheckpoint) -> None:
        self.publisher.footing.catch_up(checkpoint)
        for correspondent in self.correspondents:
            correspondent.listen(checkpoint)

    def _advance_and_publish(
        self, keeper: IssueCheckpointer, attempts: int = _PUSH_ATTEMPTS
    ) -> RunReport:
        checkpoint, run, footing = keeper.checkpoint, keeper.checkpoint.run, self.publisher.footing
        with self.open_pipeline(checkpoint, keeper) as pipeline:
            report = RunReport.of(run, pipeline.advance())
        if report.outcome not in {Outcome.DONE, Outcome.NEEDS_WORK} or not run.progress.evidence:
            return report
        keeper.obey_a_stop(look_now=True)
        try:
            pull = self.publisher.publish(checkpoint, run.progress.evidence.tree)
        except (NotFastForward, WorkflowsRefused) as refusal:
            behind_default = isinstance(refusal, WorkflowsRefused)
            if attempts == 1 or (behind_default and not footing.merge_default(checkpoint)):
                raise
            footing.catch_up(checkpoint)
            return self._advance_and_publish(keeper, attempts - 1)
        report.pull_request_url = pull.url if pull else None
        report.problems = Summary(run, footing.store).problems
        return report

    def _take_label_off(self, checkpoint: IssueCheckpoint) -> None:
        """Last of all, so that the poll finds a run that died. A newer label is another run's."""
        issue = issues.get(self.github, self.issue.ref)
        if issue.has_label(TRIGGER_LABEL):
            label = issues.last_label_event(self.github, issue, TRIGGER_LABEL)
            if label and label.id == checkpoint.record.mandate.label_event:
                labels.remove(self.github, issue, TRIGGER_LABEL)
