"""What CI services other than Actions report about a commit."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field

from squad_fleet.testing.github.state.issues import RepoBase
from squad_fleet.testing.github.state.nodes import FakeNode

CI_APP = "other-ci"


@dataclass(eq=False)
class FakeCheckRun(FakeNode):
    """A check run of an App."""

    prefix, graphql_type = "CR", "CheckRun"
    repo: RepoBase = field(repr=False)
    branch: str
    sha: str
    name: str
    conclusion: str | None
    """None while it runs."""
    title: str | None = None
    summary: str | None = None
    text: str | None = None
    annotations: Sequence[tuple[str, int, str, str]] = ()
    """Each is a path, a line, a level and a message."""

    @property
    def status(self) -> str:
        """GitHub's word for whether it has ended."""
        return "completed" if self.conclusion else "in_progress"

    @property
    def url(self) -> str:
        """Its address on the website."""
        return f"{self.repo.url}/runs/{self.id}"


@dataclass(eq=False)
class FakeCommitStatus(FakeNode):
    """A commit status."""

    prefix, graphql_type = "SC", "StatusContext"
    repo: RepoBase = field(repr=False)
    context: str
    state: str
    description: str | None = None
    target_url: str | None = None
