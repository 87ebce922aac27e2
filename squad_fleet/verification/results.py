"""What commands did when we ran them, read from their reports and their output."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Self

from pydantic import BaseModel, Field

from squad_fleet.core.escape import one_line, printable
from squad_fleet.core.secrets import Secrets
from squad_fleet.core.text import head_and_tail, joined_within, shorten
from squad_fleet.languages.catalog import ALL, LANGUAGES
from squad_fleet.languages.commands import CONFIG_SOURCE, ProjectCommand
from squad_fleet.languages.reports import (
    COMMAND_PREFIX,
    CaseOutcome,
    CaseResult,
    ReportParser,
    parse_junit,
    without_repeats,
)
from squad_fleet.verification.failures import Failure

REPORT_MARKER = "=== squad: test report ==="
STEP_MARKER = "=== squad: end of step ==="
_STEP_END = re.compile(rf"\n{STEP_MARKER} (\d{{1,4}}) (\d{{1,3}})\n")
_OUTPUT_KEPT = 6000
_DETAIL_KEPT = 2000
# The end of a stack trace that lies in Node or in the test runner, and is most of its length.
_FOREIGN_FRAMES = re.compile(r"(?:\n +at (?=.*(?:node_modules/|node:|<anonymous>\))).*+){1,50}+\Z")
_DETAILS_SHOWN = 8
_REPORT_START = re.compile(rf"\n{REPORT_MARKER}\n|(?<=</testsuites>)(?=<\?xml)")
_MAKE_DID_NOTHING = re.compile(r"make: (?:Nothing to be done for \S+|\S+ is up to date\.)\s*")
_NOT_STARTED = re.compile(
    rf"^.*(?:: (?:command )?not found|No rule to make target|bad interpreter|{ALL.not_started}).*$",
    re.MULTILINE,
)
_ERROR = re.compile(rf"^(?!{ALL.error_noise}).*(?:error|not found).*$", re.I | re.M)
_NO_NETWORK = re.compile(
    r"(?:not|to) resolve host|name resolution|ENOTFOUND|EAI_AGAIN|dns error|Unknown ?Host"
    r"|Name or service not known|Network is unreachable|dial tcp: lookup",
    re.IGNORECASE,
)

_FALLBACK_PARSERS = [parse for language in LANGUAGES for parse in language.fallback_parsers]


@dataclass(frozen=True)
class CommandRun:
    """How one command ended."""

    command: ProjectCommand
    status: int | None
    """The exit status, or None if it ran out of time or met a cap."""
    output: str = ""
    seconds: float = 0
    cached: bool = False
    """Whether an earlier run's set-up stood in for it."""
    exceeded: str = ""
    """The cap on memory or disk at which it was stopped, in words."""
    failure: Failure | None = None
    """What a build reported if it failed, from all of its output."""
    whole: str = field(default="", repr=False)
    """All that a check printed, without secrets."""

    @property
    def id(self) -> str:
        """The name under which its failure is listed among those of tests."""
        return COMMAND_PREFIX + one_line(self.command.shown)

    @property
    def prevents_testing(self) -> bool:
        """Whether it is set-up that failed so that no run of the tests could be trusted."""
        is_needed = self.command.essential or self.command.source == CONFIG_SOURCE
        return self.status is None or (self.status != 0 and is_needed)

    @property
    def wanted_network(self) -> bool:
        """Whether it failed as a download does where there is no network."""
        return self.status != 0 and bool(_NO_NETWORK.search(self.output))

    @property
    def not_started(self) -> bool:
        """Whether it failed for want of a program or a download, rather than on the code."""
        return self.status in (126, 127) or self.wanted_network

    @property
    def cause(self) -> str:
        """Why it failed, in one line."""
        if self.status is None:
            limit = "setup_minutes" if self.command.kind == "setup" else "test_minutes"
            return self.exceeded.rstrip(".") or f"it took longer than `{limit}`"
        lines = _NOT_STARTED.findall(self.output) or _ERROR.findall(self.output)
        lines = lines or self.output.splitlines() or [f"exit status {self.status}"]
        return shorten(" ".join(dict.fromkeys(map(one_line, lines[-2:]))), 400).rstrip(".")


class SuiteRun(BaseModel):
    """One run of the tests, with the builds before them."""

    status: int | None = 0
    """The first exit status that was not 0, or None if it ran out of time."""
    cases: list[CaseResult] = []
    listed: bool = True
    """Whether a runner named its tests. If not, the exit status is all that is known."""
    output: str = ""
    steps: list[CommandRun] = Field(default=[], exclude=True)
    flaky: list[str] = Field(default=[], exclude=True)
    """The tests that failed in one run and passed in another."""
    failures: dict[str, Failure] = Field(default={}, exclude=True)
    """What each test and each command that failed reported, by its id."""
    unlisted: list[ProjectCommand] = Field(default=[], exclude=True)
    """The test commands that named no tests."""

    @classmethod
    def combined(cls, runs: Sequence[Self]) -> Self:
        """Join the runs of several commands. One that fails without a test to blame is a case."""
        if len(runs) == 1:
            return runs[0]
        failed = [run for run in runs if run.status != 0]
        cases = [case for run in runs for case in run.cases]
        cases += [_command_case(run.steps[0]) for run in failed if not run.broken]
        statuses = [run.status for run in failed] or [0]
        return cls(
            status=None if None in statuses else statuses[0],
            cases=without_repeats(cases),
            listed=not runs or any(run.listed for run in runs),
            output=joined_within([run.output for run in failed or runs], _OUTPUT_KEPT),
            steps=[step for run in runs for step in run.steps],
            failures=_joined_failures([pair for run in runs for pair in run.failures.items()]),
            unlisted=[command for run in runs for command in run.unlisted],
        )

    def with_steps(self, steps: Sequence[Self], are_all: bool) -> Self:
        """Add to a command's run what its steps showed when none of them stopped the others."""
        (whole,), apart = self.steps, self.combined([type(self)(listed=False), *steps])
        failures = {name: each.as_a_runners() for name, each in self.failures.items()}
        failures |= apart.failures
        if not (are_all and apart.by_id.keys() >= self.by_id.keys()):
            # Nobody knows what the command never reached, so this cannot pass for a known failure.
            failures[whole.id] = Failure(status=whole.status or 1)
        elif any(failure.is_unexplained for failure in apart.failures.values()):
            failures = apart.failures
        return type(self)(
            status=self.status if apart.status is not None else None,
            cases=[*self.cases, *(case for case in apart.cases if case.id not in self.by_id)],
            listed=self.listed or apart.listed,
            output=apart.output if apart.status else self.output,
            steps=[whole, *(step for step in apart.steps if step.id != whole.id)],
            failures=failures,
            unlisted=apart.unlisted,
        )

    @cached_property
    def by_id(self) -> dict[str, CaseResult]:
        """Each test's result under its id."""
        return {case.id: case for case in self.cases}

    @cached_property
    def broken(self) -> list[CaseResult]:
        """The tests that failed or could not be loaded."""
        return [case for case in self.cases if case.broken]

    def count(self, *outcomes: CaseOutcome) -> int:
        """Count the tests with these outcomes."""
        return sum(case.outcome in outcomes and not case.is_command for case in self.cases)

    @property
    def seconds(self) -> float:
        """How long its commands took."""
        return sum(step.seconds for step in self.steps)

    @property
    def green(self) -> bool:
        """Whether the commands succeeded and no test is broken."""
        return self.status == 0 and not self.broken

    @property
    def tests_ran(self) -> bool:
        """Whether any test was not skipped. A runner that names none is believed."""
        return not self.listed or any(case.outcome != "skipped" for case in self.cases)

    @property
    def blind(self) -> bool:
        """Whether it says nothing about a change: it failed and no test passed, or it hung."""
        tests = (step for step in self.steps if step.command.kind == "test")
        passed = self.count("passed") if self.listed else any(step.status == 0 for step in tests)
        return self.status is None or not (self.green or passed)

    def failure_report(self, room: int = 4000) -> str:
        """Name what failed, with what it printed. A green run gives nothing."""
        details = [f"{case.id}\n{case.detail}".strip() for case in self.broken]
        if not self.green and not any(case.detail for case in self.broken):
            failed = (step for step in self.steps if step.status != 0)
            details += [
                f"{step.id}\n{step.output}".strip() for step in failed if step.id not in self.by_id
            ]
        return described_failures(details, room)

    def with_rerun(self, again: Self) -> Self:
        """Take each failure that is gone in another run of the same tree as flaky.

        What fails in that run stays failed: code that fails somewhere every time is not flaky.
        """
        passed = {case.id for case in again.cases if case.outcome == "passed"}
        mended = {c.id for c in self.broken if c.id in passed or self._is_gone(c, again)}
        if not mended and (self.broken or not (again.green and again.tests_ran)):
            return self
        wavered = {case.id for case in self.cases if case.outcome == "passed"}
        wavered &= {case.id for case in again.broken}
        # A runner that stops at the first failure gets further in the better run.
        cases = [case for case in self.cases if case.id not in {*mended, *wavered}]
        known = {case.id for case in cases}
        still = {c.id: self.failures[c.id] for c in cases if c.broken and c.id in self.failures}
        return type(self)(
            status=again.status,
            cases=[*cases, *(case for case in again.cases if case.id not in known)],
            listed=self.listed or again.listed,
            output=again.output,
            steps=again.steps,
            flaky=sorted({*self.flaky, *wavered, *(mended or ["the test command"])}),
            failures=still | again.failures,
            unlisted=again.unlisted,
        )

    @staticmethod
    def _is_gone(case: CaseResult, again: "SuiteRun") -> bool:
        """Tell whether a failure, as of a file or a command, gave way to tests that ran."""
        is_whole = case.is_command or any(map(case.contains, again.cases))
        is_replaced = is_whole or (again.green and again.count("passed") > 0)
        return is_replaced and case.id not in again.by_id and again.status is not None


def read_run(
    command: ProjectCommand,
    printed: str,
    status: int | None,
    root: Path,
    secrets: Secrets,
) -> SuiteRun:
    """Parse what a test command and its reports printed, without secrets.

    Paths lose `root`, so that a test keeps its name on another machine.
    """
    output, *reports = _REPORT_START.split(printed.replace(f"{root}/", ""))
    output = printable(output)
    found, output_parsers = list(map(parse_junit, reports)), list[ReportParser]()
    for language in LANGUAGES:
        own = [parse(report) for report in reports for parse in language.report_parsers]
        output_parsers += language.output_parsers if all(each is None for each in own) else []
        found += own
    found += [parse(output) for parse in output_parsers + _FALLBACK_PARSERS * (not any(found))]
    cases = [_redacted(case, secrets) for cases in found for case in cases or []]
    listed = any(each is not None for each in found) or bool(_MAKE_DID_NOTHING.fullmatch(output))
    step = CommandRun(command, status, kept_output(output, secrets))
    failures = _joined_failures([(c.id, Failure.of_test(c.detail)) for c in cases if c.broken])
    if status is not None and (status or failures):
        failures[step.id] = Failure.of_command(secrets.redact(output), status, cases)
    return SuiteRun(
        status=status,
        cases=[
            c._replace(detail=head_and_tail(c.detail, _DETAIL_KEPT)) for c in without_repeats(cases)
        ],
        listed=listed,
        output=step.output,
        steps=[step],
        failures=failures,
        unlisted=[command] * (not listed and command.kind == "test"),
    )


def split_steps(printed: str) -> list[tuple[int, int, str]]:
    """Split what a command printed into the number, the exit status and the output of each step."""
    parts = _STEP_END.split(printed)
    return list(zip(map(int, parts[1::3]), map(int, parts[2::3]), parts[::3], strict=False))


def described_failures(details: Sequence[str], room: int) -> str:
    """Share the room among the first failures, and name the others. Each begins with its name."""
    first = [_FOREIGN_FRAMES.sub("", detail) for detail in details[:_DETAILS_SHOWN]]
    rest = details[_DETAILS_SHOWN:]
    names = "\n".join(detail.partition("\n")[0] for detail in rest)
    return joined_within([*first, *[f"And {len(rest)} more:\n{names}"] * bool(rest)], room)


def kept_output(output: str, secrets: Secrets) -> str:
    """Cut what a command printed to its beginning and its end, without secrets."""
    return head_and_tail(secrets.redact(printable(output).strip()), _OUTPUT_KEPT)


def _command_case(step: CommandRun) -> CaseResult:
    outcome: CaseOutcome = "unloaded" if step.command.kind == "build" else "failed"
    return CaseResult("", (step.id,), outcome, head_and_tail(step.output, _DETAIL_KEPT))


def _joined_failures(failures: Sequence[tuple[str, Failure]]) -> dict[str, Failure]:
    """Join the failures that share an id, as those of a test's subtests do."""
    joined: dict[str, Failure] = {}
    for name, failure in failures:
        earlier = joined[name].lines if name in joined else ()
        joined[name] = replace(failure, lines=[*earlier, *failure.lines])
    return joined


def _redacted(case: CaseResult, secrets: Secrets) -> CaseResult:
    detail = secrets.redact(printable(case.detail)).strip() if case.broken else ""
    name = tuple(map(secrets.redact, case.name)) if secrets.find(case.id) else case.name
    return case._replace(name=name, detail=detail)
