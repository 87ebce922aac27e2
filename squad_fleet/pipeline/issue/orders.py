"""Applies what writers have asked for, since the last run, to an issue's checkpoint."""

from dataclasses import dataclass

from squad_fleet.core.repos import IssueRef
from squad_fleet.github import pulls
from squad_fleet.github.client import GitHub
from squad_fleet.github.models import Issue
from squad_fleet.pipeline import questions
from squad_fleet.pipeline.handoff import Handoff, bullets
from squad_fleet.pipeline.issue import intake
from squad_fleet.pipeline.issue.branches import BranchSync
from squad_fleet.pipeline.issue.checkpoint import IssueCheckpoint, IssueRecord, run_name
from squad_fleet.pipeline.issue.intake import AuthorizedText
from squad_fleet.pipeline.roles import PRODUCT_OWNER
from squad_fleet.pipeline.run import EARLIER_REQUESTS, Outcome, PipelineRun, Progress
from squad_fleet.pipeline.summary import Summary


@dataclass(frozen=True)
class IssueInstructions:
    github: GitHub
    issue: Issue
    footing: BranchSync

    def begin(self, order: AuthorizedText) -> IssueCheckpoint:
        base, now = self.footing.default, self.github.host.clock.now()
        progress = Progress(base=base, tree=self.footing.store.tree(base), started_at=now)
        record = IssueRecord(
            issue=self.issue.number, mandate=order.mandate, text_digest="", progress=progress
        )
        checkpoint = IssueCheckpoint(record, PipelineRun(run_name(record), Handoff(""), progress))
        self._take_text(checkpoint, order)
        self.hear_comments(checkpoint)
        return checkpoint

    def renew(self, checkpoint: IssueCheckpoint, order: AuthorizedText) -> IssueCheckpoint:
        """The label was applied again: resume, or start on whatever is new."""
        record, run = checkpoint.record, checkpoint.run
        if self.pull_request_is_closed(checkpoint):
            fresh = self.begin(order)
            fresh.run.progress.usage, fresh.record.round = run.progress.usage, record.round + 1
            fresh.run.name = run_name(fresh.record)
            return fresh
        record.mandate, was_over = order.mandate, run.is_over
        if order.digest != record.text_digest:
            self._take_text(checkpoint, order)
        if self.hear_comments(checkpoint) and was_over:
            run.return_to(PRODUCT_OWNER)
        elif run.is_over and record.outcome == Outcome.NEEDS_WORK:
            run.send_back(bullets(Summary(run, self.footing.store).problems))
        if was_over and not run.is_over:
            checkpoint.start_round(self.github.host.clock.now())
        elif was_over and record.is_published:
            run.progress.retries = 0  # the label asks us to mend what has broken since
        return checkpoint

    def hear_comments(self, checkpoint: IssueCheckpoint) -> bool:
        news = intake.new_comments(self.github, self.issue, checkpoint.record)
        for key, comment in news.items():
            questions.clarify(checkpoint.run.handoff, comment)
            checkpoint.record.heard.append(key)
        return bool(news)

    def pull_request_is_closed(self, checkpoint: IssueCheckpoint) -> bool:
        if (number := checkpoint.record.pull_request) is None:
            return False
        return not pulls.get(self.github, IssueRef(self.issue.ref.repo, number)).is_open

    def _take_text(self, checkpoint: IssueCheckpoint, order: AuthorizedText) -> None:
        record, run = checkpoint.record, checkpoint.run
        asked_before = run.handoff.read(PRODUCT_OWNER, EARLIER_REQUESTS)
        run.handoff = Handoff.new(order.title, order.mandate.at)
        run.handoff.write(PRODUCT_OWNER, "Request", order.body)
        run.handoff.write(PRODUCT_OWNER, EARLIER_REQUESTS, asked_before)
        run.images, record.notes = intake.images_of(self.github, self.issue, order)
        run.progress.retries, run.progress.proposals, run.progress.standing = 0, [], None
        record.text_digest = order.digest
        record.heard = [key for key in record.heard if not key.startswith("comment:")]
