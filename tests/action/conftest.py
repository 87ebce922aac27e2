import json

import pytest

from squad_fleet.pipeline.issue.checkpoint import RECORD, Mandate, Record
from squad_fleet.pipeline.run import Outcome, Progress
from squad_fleet.wiring.issue import issue_ref
from squad_fleet.wiring.session import Session
from tests.support.repos import git, make_repo


@pytest.fixture
def session(squad, shop):
    with Session(squad.host()) as opened:
        yield opened


class Work:
    """An issue with the record that a run would have left, made without paying for one."""

    def __init__(self, session, repo, outcome):
        self.issue = repo.open_issue("Total")
        self.branch = f"fix/issue-{self.issue.number}-total"
        self.ref = issue_ref(session, self.issue.number)
        now, head = session.host.clock.now(), session.checkout.head
        self._record = Record(
            issue=self.issue.number,
            mandate=Mandate(login="maintainer", how="command", issue="acme/shop#1", at=now),
            text_digest="",
            branch=self.branch,
            progress=Progress(base=head, tree=head, started_at=now),
        )
        self._repo = repo
        self.end(outcome)

    def end(self, outcome):
        self._record.outcome = outcome and Outcome(outcome)
        self.ref.update(lambda _: {RECORD: self._record.model_dump_json()}, "Checkpoint")

    def publish(self):
        self._repo.commit({"fix.txt": "fixed"}, "fix: total", branch=self.branch)
        pull = self._repo.open_pull(self.branch, "Total", "")
        self._record.pull_request = pull.number
        return pull


@pytest.fixture
def work(session, shop, runner):
    runner.install(shop)
    return lambda outcome="done": Work(session, shop, outcome)


@pytest.fixture
def last_job(runner, hub):
    """Runs the job of the latest event alone."""
    return lambda: runner.run(hub.take_deliveries()[-1])


@pytest.fixture
def project(squad):
    """A repository whose origin is on GitHub. Nothing here contacts it."""

    def create(files=None):
        make_repo(squad.cwd, {"app.py": ""} | (files or {}))
        git(squad.cwd, "remote", "add", "origin", "git@github.com:acme/app.git")
        return squad.cwd

    return create


@pytest.fixture
def event(tmp_path):
    """The environment of a job for any payload."""

    def environment(name, payload):
        (tmp_path / "event.json").write_text(json.dumps(payload))
        return {"GITHUB_EVENT_NAME": name, "GITHUB_EVENT_PATH": str(tmp_path / "event.json")}

    return environment
