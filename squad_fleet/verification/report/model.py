"""The result of `squad verify`. Its fields are the keys of `--json`."""

from dataclasses import dataclass, field, replace
from typing import Literal, Self

from squad_fleet.languages.commands import ProjectCommand
from squad_fleet.verification.project.workflows.model import PassedOver
from squad_fleet.verification.results import CommandRun, SuiteRun

VerifyOutcome = Literal["passed", "failed", "findings", "cannot_run"]
CommandStatus = Literal["passed", "failed", "timed_out", "skipped"]


@dataclass(frozen=True)
class ReportedCommand:
    """One command, where we learned it, and how it ended."""

    kind: Literal["setup", "test", "check"]
    command: str
    folder: str
    source: str
    status: CommandStatus = "skipped"
    cached: bool = False
    exit_status: int | None = None
    seconds: float = 0
    reason: str = ""
    """Why it failed or was skipped."""
    output: str = ""
    """What it printed, if it failed."""

    @classmethod
    def not_run(cls, command: ProjectCommand, reason: str) -> Self:
        """Describe a command that was never started."""
        kind = "setup" if command.kind == "build" else command.kind
        return cls(kind, command.text, command.folder or ".", command.source, reason=reason)

    @classmethod
    def of(cls, run: CommandRun) -> Self:
        """Describe a run."""
        status: CommandStatus = "failed"
        if run.status in (0, None):
            status = "passed" if run.status == 0 else "timed_out"
        return replace(
            cls.not_run(run.command, "" if status == "passed" else run.cause),
            status=status,
            cached=run.cached,
            exit_status=run.status,
            seconds=0 if run.cached else round(run.seconds, 2),
            output="" if status == "passed" else run.output,
        )


@dataclass(frozen=True)
class CaseCounts:
    """How many tests had each outcome. A file that cannot be loaded is one that failed."""

    passed: int = 0
    failed: int = 0
    skipped: int = 0

    @classmethod
    def of(cls, run: SuiteRun) -> Self:
        """Count the tests of a run."""
        return cls(run.count("passed"), run.count("failed", "unloaded"), run.count("skipped"))


@dataclass
class VerifyReport:
    """What our own runs showed about one commit. Lists of tests hold their ids."""

    commit: str
    base: str | None = None
    outcome: VerifyOutcome = "cannot_run"
    error: str | None = None
    """Why the tests cannot run."""
    commands: list[ReportedCommand] = field(default_factory=list)
    services: list[str] = field(default_factory=list)
    tests: CaseCounts = CaseCounts()
    tests_named: bool = False
    """Whether the runner named its tests. If not, the exit status is all that is known."""
    failing: list[str] = field(default_factory=list)
    already_failing: list[str] = field(default_factory=list)
    """Those of `failing` that fail on the base too."""
    flaky: list[str] = field(default_factory=list)
    fails_without_change: list[str] = field(default_factory=list)
    cannot_load_without_change: list[str] = field(default_factory=list)
    """Those of `fails_without_change` that only fail to import or compile."""
    removed: list[str] = field(default_factory=list)
    newly_skipped: list[str] = field(default_factory=list)
    not_run: list[str] = field(default_factory=list)
    """The test files that no command runs."""
    findings: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    """What a reviewer should hear, though it is no fault."""
    passed_over: list[PassedOver] = field(default_factory=list)
    output: str = ""
    """The end of what the failing tests or the failing set-up printed."""
    proposed: dict[str, object] | None = None
    """The keys that `--propose` has proved, and written to the config."""
    cost_usd: float = 0

    @property
    def exit_status(self) -> int:
        """The status with which the command ends."""
        return {"passed": 0, "cannot_run": 1}.get(self.outcome, 4)
