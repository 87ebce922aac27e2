"""What CI reports about a commit."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from squad_fleet.testing.github.state.nodes import FakeNode

if TYPE_CHECKING:
    from squad_fleet.testing.github.state.repository import Repo


@dataclass(eq=False)
class FakeWorkflowRun(FakeNode):
    """A workflow run."""

    prefix = "WFR"
    repo: Repo = field(repr=False)
    source: Repo = field(repr=False)
    name: str
    branch: str
    sha: str
    conclusion: str | None
    """None while it runs."""
    jobs: list[Job] = field(default_factory=list)

    @property
    def status(self) -> str:
        return "completed" if self.conclusion else "in_progress"

    @property
    def url(self) -> str:
        return f"{self.repo.url}/actions/runs/{self.id}"


@dataclass(eq=False)
class Job(FakeNode):
    """A job of a workflow run, which is also a check run with the same id."""

    prefix = "CR"
    run: FakeWorkflowRun = field(repr=False)
    name: str
    log: str

    @property
    def repo(self) -> Repo:
        return self.run.repo

    @property
    def url(self) -> str:
        return f"{self.run.url}/job/{self.id}"


@dataclass(eq=False)
class Status(FakeNode):
    """A commit status, from CI outside Actions."""

    prefix = "SC"
    repo: Repo = field(repr=False)
    context: str
    state: str
    description: str | None
