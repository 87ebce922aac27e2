"""The pull request's people and its CI, as a correspondent of the issue's run."""

from dataclasses import dataclass

from squad_fleet.core.errors import Unfinished
from squad_fleet.core.repos import IssueRef
from squad_fleet.core.text import shorten
from squad_fleet.github.client import GitHub
from squad_fleet.pipeline.handoff import bullets
from squad_fleet.pipeline.issue import checks
from squad_fleet.pipeline.issue.branches import BranchSync
from squad_fleet.pipeline.issue.checkpoint import IssueCheckpoint, IssueRecord
from squad_fleet.pipeline.issue.conversation import IssueConversation
from squad_fleet.pipeline.issue.feedback import new_feedback
from squad_fleet.pipeline.issue.replies import Replies
from squad_fleet.pipeline.issue.stops import stop_in_force
from squad_fleet.pipeline.report import RunReport
from squad_fleet.pipeline.roles import DEVELOPER, PRODUCT_OWNER
from squad_fleet.pipeline.run import EARLIER_REQUESTS, ChangeRequest

_MOST_IN_A_ROUND = 25
_MAX_REMEMBERED = 1_000


@dataclass(frozen=True)
class ReviewTracker:
    github: GitHub
    ci: GitHub
    issue: IssueRef
    footing: BranchSync

    def listen(self, checkpoint: IssueCheckpoint) -> None:
        """Raises Unfinished if a writer has stopped the work."""
        record = checkpoint.record
        talk = IssueConversation(self.github, self.ci, self.issue, record.branch)
        if talk.pull:
            record.pull_request = talk.pull.number
        if reason := stop_in_force(talk, record):
            raise Unfinished(reason)
        feedback = new_feedback(talk, record.heard)[:_MOST_IN_A_ROUND]
        requests = [*(each.request for each in feedback), *self._hear_ci(talk, record)]
        if requests:
            record.heard += [key for each in feedback for key in each.keys]
            self._take_up(checkpoint, requests)

    def respond(self, checkpoint: IssueCheckpoint, report: RunReport) -> None:
        run, progress = checkpoint.run, checkpoint.run.progress
        if not (report.outcome.is_final and progress.implementation):
            return
        answers = {reply.request: reply.text for reply in progress.implementation.replies}
        replies, summary = self._replies(checkpoint.record), progress.implementation.summary
        for number, request in enumerate(progress.requests, 1):
            replies.answer(request, answers.get(number, summary), report, checkpoint.record.head)
        for request in progress.requests:
            said = f"{request.author}: {shorten(request.text, _MAX_REMEMBERED)}"
            run.handoff.append(PRODUCT_OWNER, EARLIER_REQUESTS, bullets([said]))
        progress.requests = []

    def _hear_ci(self, talk: IssueConversation, record: IssueRecord) -> list[ChangeRequest]:
        if not (talk.pull and (failures := checks.new_ci_failures(talk, record))):
            return []
        request = None
        if record.ci_rounds >= checks.MAX_CI_ROUNDS:
            self._replies(record).give_up_on_ci(record.ci_rounds)
        elif request := checks.ci_request(self.ci, talk.pull, failures):
            record.ci_rounds += 1
        record.heard += failures
        return [request] if request else []

    def _take_up(self, checkpoint: IssueCheckpoint, requests: list[ChangeRequest]) -> None:
        """Requests that an unfinished round has not answered stay, and these join them."""
        run, was_published = checkpoint.run, checkpoint.record.is_published
        checkpoint.start_round(self.github.host.clock.now())
        run.progress.requests += requests
        if was_published and run.is_over:
            run.reopen()
        elif run.has_finished(DEVELOPER):
            run.return_to(DEVELOPER)
        if checkpoint.record.head and self.footing.conflicts_with_default(checkpoint):
            self.footing.merge_default(checkpoint)

    def _replies(self, record: IssueRecord) -> Replies:
        pull = IssueRef(self.issue.repo, record.pull_request) if record.pull_request else None
        return Replies(self.github, self.issue, pull)
