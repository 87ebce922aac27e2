"""What commands did when we ran them, read from their reports and their output."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Self

from pydantic import BaseModel, Field

from squad_fleet.core.escape import one_line, printable
from squad_fleet.core.secrets import Secrets
from squad_fleet.core.text import head_and_tail, shorten
from squad_fleet.languages.catalog import ALL, LANGUAGES
from squad_fleet.languages.commands import ProjectCommand
from squad_fleet.languages.reports import (
    CaseOutcome,
    CaseResult,
    ReportParser,
    parse_junit,
    without_repeats,
)

REPORT_MARKER = "=== squad: test report ==="
_COMMAND_PREFIX = "$ "
_OUTPUT_KEPT = 6000
_DETAIL_KEPT = 2000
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
    """The exit status, or None if it ran out of time."""
    output: str = ""
    seconds: float = 0
    cached: bool = False
    """Whether an earlier run's set-up stood in for it."""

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
            return f"it took longer than `{limit}`"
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
    """The tests that failed in one run and passed in another. They count as passed."""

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
            output=head_and_tail("\n\n".join(run.output for run in failed or runs), _OUTPUT_KEPT),
            steps=[step for run in runs for step in run.steps],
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
        return sum(case.outcome in outcomes and not is_command(case) for case in self.cases)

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

    def with_rerun(self, again: Self) -> Self:
        """Take every test that passed in either run of the same tree as passed, and as flaky."""
        passed = {case.id for case in again.cases if case.outcome == "passed"}
        mended = {c.id for c in self.broken if c.id in passed or self._is_gone(c, again)}
        if not mended and (self.broken or not (again.green and again.tests_ran)):
            return self
        # A runner that stops at the first failure gets further in the better run.
        cases = [case for case in self.cases if case.id not in mended]
        known = {case.id for case in cases}
        cases += [case for case in again.cases if case.id not in known]
        wavered = {case.id for case in again.broken}
        wavered &= {case.id for case in cases if case.outcome == "passed"}
        is_explained = again.broken and not any(case.broken for case in cases)
        return type(self)(
            status=0 if is_explained else again.status,
            cases=cases,
            listed=self.listed or again.listed,
            output=again.output,
            steps=again.steps,
            flaky=sorted({*self.flaky, *wavered, *(mended or ["the test command"])}),
        )

    @staticmethod
    def _is_gone(case: CaseResult, again: "SuiteRun") -> bool:
        """Tell whether a failure, as of a file or a command, gave way to tests that ran."""
        is_whole = is_command(case) or any(map(case.contains, again.cases))
        is_replaced = is_whole or (again.green and again.count("passed") > 0)
        return is_replaced and case.id not in again.by_id and again.status is not None


def is_command(case: CaseResult) -> bool:
    """Tell whether a case stands for a whole command that failed."""
    return case.id.startswith(_COMMAND_PREFIX)


def read_run(printed: str, status: int | None, root: Path, secrets: Secrets) -> SuiteRun:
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
    cases = (_redacted(case, secrets) for cases in found for case in cases or [])
    return SuiteRun(
        status=status,
        cases=without_repeats(cases),
        listed=any(cases is not None for cases in found)
        or bool(_MAKE_DID_NOTHING.fullmatch(output)),
        output=kept_output(output, secrets),
    )


def kept_output(output: str, secrets: Secrets) -> str:
    """Cut what a command printed to its beginning and its end, without secrets."""
    return head_and_tail(secrets.redact(printable(output).strip()), _OUTPUT_KEPT)


def _command_case(step: CommandRun) -> CaseResult:
    detail = head_and_tail(step.output, _DETAIL_KEPT)
    if step.command.kind == "build":
        return CaseResult("", (), "unloaded", f"{_COMMAND_PREFIX}{step.command.shown}\n{detail}")
    return CaseResult("", (_COMMAND_PREFIX + one_line(step.command.shown),), "failed", detail)


def _redacted(case: CaseResult, secrets: Secrets) -> CaseResult:
    detail = secrets.redact(printable(case.detail)).strip() if case.broken else ""
    name = tuple(map(secrets.redact, case.name)) if secrets.find(case.id) else case.name
    return case._replace(name=name, detail=head_and_tail(detail, _DETAIL_KEPT))
