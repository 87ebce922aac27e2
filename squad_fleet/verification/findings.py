"""The facts of which evidence consists. Lists of strings hold names of tests, or paths."""

from typing import Literal

from pydantic import BaseModel

SuiteResult = Literal["passed", "failed", "known_failures", "none_ran", "timed_out", "unverified"]
OutcomeWithout = Literal["fails", "unloaded", "passes", "unchecked"]
"""What a test does without the change. `unloaded`: it fails to import or compile."""


class ClaimedTest(BaseModel):
    name: str
    status: Literal["passed", "failed", "skipped", "not_run", "unlisted"]
    without: OutcomeWithout = "unchecked"


class Criterion(BaseModel):
    text: str
    tests: list[ClaimedTest]

    @property
    def met(self) -> bool:
        statuses = {test.status for test in self.tests}
        return "passed" in statuses and "failed" not in statuses


class EvidenceFacts(BaseModel):
    version: Literal[1] = 1
    tree: str
    command: str | None = None
    result: SuiteResult = "unverified"
    scoped: bool = False
    """Whether only the tests that the change touches were run."""
    status: int | None = None
    listed: bool = False
    """Whether the runner named its tests. If not, the exit status is all that is known."""
    passed: int = 0
    ran_before: bool = False
    failed_before: bool = False

    caused: list[str] = []
    """Tests that fail now and did not before."""
    known: list[str] = []
    """Tests that fail now and did before."""
    output: str = ""
    """What the failures printed."""

    without: dict[str, OutcomeWithout] = {}
    """Each passing test that is new, or that fails without the change."""
    command_without: OutcomeWithout = "unchecked"
    """The same for the whole command, where the runner names no tests."""
    criteria: list[Criterion] = []

    removed: list[str] = []
    skipped: list[str] = []
    """Tests that are skipped now and were not before."""
    silenced: list[str] = []
    """Tests that stopped running though their files are unchanged, or that a skip keeps green."""
    rewritten: list[str] = []
    """Existing tests that fail with the change when they are run as they were."""
    old_command_fails: bool = False
    """The same for the whole command, where the runner names no tests."""
    fewer_assertions: list[str] = []
    harness: list[str] = []
    """Changed files that decide which tests run, or what counts as passing."""

    undeclared: list[str] = []
    """Packages installed at the Developer's request that the project does not ask for."""
    stale_locks: list[str] = []
    """Lock files that lack such a package. The Developer has no network to update them."""

    def tests_that(self, without: OutcomeWithout) -> list[str]:
        return [name for name, outcome in self.without.items() if outcome == without]
