"""Fixtures for the events that reach an issue on which a run has worked."""

import pytest

from squad_fleet.pipeline.issue.checkpoint import Authorization, IssueRecord
from squad_fleet.pipeline.run import Outcome, Progress
from squad_fleet.services.issues import checkpoint_ref


class RecordedIssue:
    """An issue with the record that a run would have left, made without paying for one."""

    def __init__(self, context, repo, outcome):
        self.issue = repo.open_issue("Total")
        self.branch = f"fix/issue-{self.issue.number}-total"
        self.ref = checkpoint_ref(context, self.issue.number)
        now, head = context.host.clock.now(), context.checkout.head
        self._record = IssueRecord(
            issue=self.issue.number,
            mandate=Authorization(login="maintainer", how="command", issue="acme/shop#1", at=now),
            text_digest="",
            branch=self.branch,
            progress=Progress(base=head, tree=head, started_at=now),
        )
        self._repo = repo
        self.end(outcome)

    def end(self, outcome):
        self._record.outcome = outcome and Outcome(outcome)
        self.ref.update(lambda _: {"run.json": self._record.model_dump_json()}, "Checkpoint")

    def publish(self):
        self._repo.commit({"fix.txt": "fixed"}, "fix: total", branch=self.branch)
        pull = self._repo.open_pull(self.branch, "Total", "")
        self._record.pull_request = pull.number
        return pull


@pytest.fixture
def context(open_context, shop):
    """The context of a command in the shop, open for the whole test."""
    with open_context() as opened:
        yield opened


@pytest.fixture
def recorded_issue(context, shop, runner):
    """A function that opens an issue whose run ended with the given outcome."""
    runner.install(shop)
    return lambda outcome="done": RecordedIssue(context, shop, outcome)


@pytest.fixture
def run_last_job(runner, fake_github):
    """A function that runs the job of the latest event alone."""
    return lambda: runner.run(fake_github.take_deliveries()[-1])
