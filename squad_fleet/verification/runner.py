"""One run of a test command, and what its runners reported."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from importlib.resources import files
from pathlib import Path

from pydantic import BaseModel

from squad_fleet.core.errors import SquadError
from squad_fleet.core.escape import one_line, printable
from squad_fleet.core.secrets import Secrets
from squad_fleet.core.text import head_and_tail, shorten
from squad_fleet.languages import go, node, python, rust
from squad_fleet.languages.reports import (
    CaseResult,
    parse_junit,
    parse_node_spec,
    parse_tap,
    without_repeats,
)
from squad_fleet.sandbox.workspace import Workspace
from squad_fleet.verification.settings import CheckSettings

_MARKER = "=== squad: test report ==="
_REPORT_START = re.compile(rf"\n{_MARKER}\n|(?<=</testsuites>)(?=<\?xml)")
_MAKE_DID_NOTHING = re.compile(r"make: (?:Nothing to be done for \S+|\S+ is up to date\.)\s*")
_OUTPUT_KEPT = 6000
_DETAIL_KEPT = 2000


class SuiteRun(BaseModel):
    status: int | None = 0
    """None if it ran out of time."""
    cases: list[CaseResult] = []
    listed: bool = True
    """Whether a runner named its tests. If not, the exit status is all that is known."""
    output: str = ""

    @cached_property
    def by_id(self) -> dict[str, CaseResult]:
        return {case.id: case for case in self.cases}

    @cached_property
    def broken(self) -> list[CaseResult]:
        return [case for case in self.cases if case.broken]

    @property
    def green(self) -> bool:
        return self.status == 0 and not self.broken


def reporting_argv(command: str) -> list[str]:
    """The arguments that run `command` and print its reports."""
    hooks = files(__package__) / "hooks"
    script, node, python = (
        (hooks / name).read_text("utf-8")
        for name in ("collect.sh", "report.cjs", "sitecustomize.py.txt")
    )
    return ["bash", "-c", script, "squad", command, _MARKER, node, python]


def read_run(printed: str, status: int | None, root: Path, secrets: Secrets) -> SuiteRun:
    """Paths lose `root`, so that a test keeps its name on another machine."""
    output, *reports = _REPORT_START.split(printed.replace(f"{root}/", ""))
    output = printable(output)
    found = [parse(report) for report in reports for parse in (parse_junit, node.parse_jest)]
    parsers = parse_tap, parse_node_spec, go.parse_go_test, rust.parse_cargo_test
    found += [parse(output) for parse in (*parsers, python.parse_unittest)]
    cases = (_fit_to_keep(case, secrets) for cases in found for case in cases or [])
    return SuiteRun(
        status=status,
        cases=without_repeats(cases),
        listed=any(cases is not None for cases in found)
        or bool(_MAKE_DID_NOTHING.fullmatch(output)),
        output=head_and_tail(secrets.redact(output.strip()), _OUTPUT_KEPT),
    )


def _fit_to_keep(case: CaseResult, secrets: Secrets) -> CaseResult:
    detail = secrets.redact(printable(case.detail)).strip() if case.broken else ""
    name = tuple(map(secrets.redact, case.name)) if secrets.find(case.id) else case.name
    return case._replace(name=name, detail=head_and_tail(detail, _DETAIL_KEPT))


# SEAM: Runs set-up and test commands in clean copies, each test run once.
_MAX_OUTPUT_BYTES = 30_000_000
_NOT_STARTED = re.compile(
    r"^.*(?:: (?:command )?not found|No module named|Cannot find (?:module|package)"
    r"|No rule to make target|[Mm]issing script|ImportError while loading conftest"
    r"|error: unrecognized arguments|ERROR: file or directory not found|bad interpreter).*$",
    re.MULTILINE,
)
_ERROR = re.compile(r"^(?!npm error (?:code|A complete log)).*(?:error|not found).*$", re.I | re.M)


class CannotTest(SquadError):
    """Dependencies cannot be installed, or the tests do not start."""


@dataclass
class CheckRunner:
    workspace: Workspace
    settings: CheckSettings
    trusted: str
    """The only commit whose files are there while the network is open."""
    before_command: Callable[[], None]
    runs: dict[tuple[str, str], SuiteRun] = field(default_factory=dict)

    def install(self, command: str) -> str | None:
        """Why it failed, if it did."""
        self.before_command()
        with self.workspace.copy(self.trusted) as copy, copy.installing() as sandbox:
            done = sandbox.run(["bash", "-c", command], timeout=self.settings.setup_minutes * 60)
        if done.timed_out:
            return "it took longer than `setup_minutes`"
        return None if done.ok else _cause(done.output, _ERROR, done.status)

    def test(self, rev: str, command: str) -> SuiteRun:
        key = (self.workspace.store.tree(rev), command)
        if key not in self.runs:
            self.before_command()
            with self.workspace.copy(self._committed(rev)) as copy:
                sandbox, timeout = copy.sandbox(), self.settings.test_minutes * 60
                done = sandbox.run(
                    reporting_argv(command), timeout=timeout, limit=_MAX_OUTPUT_BYTES
                )
            status = None if done.timed_out else done.status
            self.runs[key] = read_run(
                done.output, status, sandbox.root, self.workspace.host.secrets
            )
        return self.runs[key]

    def forget_all_but(self, rev: str) -> None:
        """A tree that lacked a package deserves another run once that is there."""
        kept = self.workspace.store.tree(rev)
        self.runs = {key: run for key, run in self.runs.items() if key[0] == kept}

    def _committed(self, rev: str) -> str:
        """Some suites check that `git status` is clean."""
        store, now = self.workspace.store, self.workspace.host.clock.now()
        return rev if store.is_commit(rev) else store.commit(rev, [self.trusted], "Under test", now)


def why_not_started(run: SuiteRun) -> str | None:
    """None if tests ran, even if they failed."""
    if run.status is None:
        return "they took longer than `test_minutes`"
    if run.cases:
        loaded = any(case.outcome != "unloaded" for case in run.cases)
        return None if loaded else _cause(run.cases[0].detail or run.output, _ERROR, run.status)
    if run.status in (126, 127) or (run.status and _NOT_STARTED.search(run.output)):
        return _cause(run.output, _NOT_STARTED, run.status)
    return None


def _cause(output: str, telling: re.Pattern[str], status: int) -> str:
    lines = telling.findall(output) or output.strip().splitlines() or [f"exit status {status}"]
    last = dict.fromkeys(map(one_line, lines[-2:]))
    return shorten(" ".join(last), 400).rstrip(".")
