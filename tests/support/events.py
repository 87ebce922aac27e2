"""Plays the Actions runner: gives the simulator's webhook deliveries to `squad event`."""

from dataclasses import dataclass
from pathlib import Path

from tests.support.cli import Result

WORKFLOW_PATH = ".github/workflows/squad.yml"
WORKFLOW = """on:
  workflow_dispatch:
    inputs: {issue: {}, task: {}, runs-on: {}, checkpoint: {}}
"""


@dataclass
class Job(Result):
    event: object
    outputs: dict
    summary: str

    @property
    def outcome(self):
        return self.outputs["outcome"]


class Runner:
    def __init__(self, squad, fake_github, folder):
        self._squad, self._fake_github, self._folder = squad, fake_github, folder
        self.env = {}
        """Added to every job, like a repository's secrets."""

    def install(self, *repos):
        """Commits the workflow, without which nothing can be dispatched."""
        for repo in repos:
            repo.commit({WORKFLOW_PATH: WORKFLOW}, "Add the squad")

    def run(self, delivery, *options):
        """One job, on a fresh clone."""
        env = self._fake_github.event_environment(delivery, self._folder) | self.env
        checkout = self._folder / f"checkout-{env['GITHUB_RUN_ID']}"
        delivery.repo.clone(checkout)
        ended = self._squad("event", *options, cwd=checkout, env=env)
        outputs, summary = (_text(env[name]) for name in ("GITHUB_OUTPUT", "GITHUB_STEP_SUMMARY"))
        pairs = dict(line.split("=", 1) for line in outputs.splitlines())
        return Job(ended.status, ended.stdout, ended.stderr, delivery, pairs, summary)

    def drain(self, most=30):
        """Runs the jobs of all pending events, and those that they set off, in order."""
        jobs = []
        while self._fake_github.deliveries:
            assert len(jobs) < most, "events keep causing events"
            if starts_a_job(delivery := self._fake_github.deliveries.pop(0)):
                jobs.append(self.run(delivery))
        return jobs

    def tick(self, repo):
        from squad_fleet.testing.github.webhooks import WebhookDelivery

        payload = {"schedule": "17 * * * *", "sender": {"login": "maintainer"}}
        return self.run(WebhookDelivery("schedule", None, repo, payload))


def starts_a_job(delivery):
    return (delivery.name, delivery.action) in {
        ("issues", "labeled"),
        ("issues", "closed"),
        ("issue_comment", "created"),
        ("pull_request_review", "submitted"),
        ("pull_request_review_comment", "created"),
        ("workflow_run", "completed"),
        ("workflow_dispatch", None),
    }


def _text(path):
    return Path(path).read_text("utf-8") if Path(path).exists() else ""
