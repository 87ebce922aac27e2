"""Set-up and test commands, run in clean copies, and what the test runners reported."""

import re
import shlex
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
from squad_fleet.languages.catalog import ALL, LANGUAGES
from squad_fleet.languages.reports import CaseResult, parse_junit, without_repeats
from squad_fleet.sandbox.workspace import Workspace
from squad_fleet.verification.settings import CheckSettings

_MAX_OUTPUT_BYTES = 30_000_000
_OUTPUT_KEPT = 6000
_DETAIL_KEPT = 2000
_MARKER = "=== squad: test report ==="
_REPORT_START = re.compile(rf"\n{_MARKER}\n|(?<=</testsuites>)(?=<\?xml)")
_MAKE_DID_NOTHING = re.compile(r"make: (?:Nothing to be done for \S+|\S+ is up to date\.)\s*")
_NOT_STARTED = re.compile(
    rf"^.*(?:: (?:command )?not found|No rule to make target|bad interpreter|{ALL.not_started}).*$",
    re.MULTILINE,
)
_ERROR = re.compile(rf"^(?!{ALL.error_noise}).*(?:error|not found).*$", re.I | re.M)

_REPORT_PARSERS = [parse for language in LANGUAGES for parse in language.report_parsers]
# Evidence names tests in the order of the parsers, in which Python's come last.
_PYTHON_LAST = sorted(LANGUAGES, key=lambda language: "python" in language.suffixes)
_OUTPUT_PARSERS = [parse for language in _PYTHON_LAST for parse in language.output_parsers]


class CannotTest(SquadError):
    """Dependencies cannot be installed, or the tests do not start."""


class SuiteRun(BaseModel):
    """One run of a test command."""

    status: int | None = 0
    """The exit status, or None if it ran out of time."""
    cases: list[CaseResult] = []
    listed: bool = True
    """Whether a runner named its tests. If not, the exit status is all that is known."""
    output: str = ""

    @cached_property
    def by_id(self) -> dict[str, CaseResult]:
        """Each test's result under its id."""
        return {case.id: case for case in self.cases}

    @cached_property
    def broken(self) -> list[CaseResult]:
        """The tests that failed or could not be loaded."""
        return [case for case in self.cases if case.broken]

    @property
    def green(self) -> bool:
        """Whether the command succeeded and no test is broken."""
        return self.status == 0 and not self.broken

    @property
    def tests_ran(self) -> bool:
        """Whether any test was not skipped. A runner that names none is believed."""
        return not self.listed or any(case.outcome != "skipped" for case in self.cases)

    def why_not_started(self) -> str | None:
        """Say in one line why no test could start. Returns None if some did, even if they fail."""
        if self.status is None:
            return "they took longer than `test_minutes`"
        if self.cases:
            if any(case.outcome != "unloaded" for case in self.cases):
                return None
            return _cause(self.cases[0].detail or self.output, _ERROR, self.status)
        if self.status in (126, 127) or (self.status and _NOT_STARTED.search(self.output)):
            return _cause(self.output, _NOT_STARTED, self.status)
        return None


@dataclass
class CheckRunner:
    """The runner of commands in clean, sandboxed copies. It never repeats a test run."""

    workspace: Workspace
    settings: CheckSettings
    trusted: str
    """The only commit whose files are there while the network is open."""
    before_command: Callable[[], None]
    runs: dict[tuple[str, str], SuiteRun] = field(default_factory=dict)
    """The runs so far, by tree and command."""

    def install(self, command: str) -> str | None:
        """Run an install command with the network. Returns why it failed, or None."""
        self.before_command()
        with self.workspace.copy(self.trusted) as copy, copy.installing() as sandbox:
            done = sandbox.run(["bash", "-c", command], timeout=self.settings.setup_minutes * 60)
        if done.timed_out:
            return "it took longer than `setup_minutes`"
        return None if done.ok else _cause(done.output, _ERROR, done.status)

    def test(self, rev: str, command: str) -> SuiteRun:
        """Run a test command on a commit or tree, or return the run that was already made."""
        key = (self.workspace.store.tree(rev), command)
        if key not in self.runs:
            self.before_command()
            with self.workspace.copy(self._as_commit(rev)) as copy:
                sandbox, timeout = copy.sandbox(), self.settings.test_minutes * 60
                done = sandbox.run(reporting_argv(command), timeout, limit=_MAX_OUTPUT_BYTES)
            status, secrets = None if done.timed_out else done.status, self.workspace.host.secrets
            self.runs[key] = read_run(done.output, status, sandbox.root, secrets)
        return self.runs[key]

    def forget_all_but(self, rev: str) -> None:
        """Drop the runs of other trees: one that lacked a package may pass once that is there."""
        kept = self.workspace.store.tree(rev)
        self.runs = {key: run for key, run in self.runs.items() if key[0] == kept}

    def _as_commit(self, rev: str) -> str:
        # Some suites check that `git status` is clean.
        store, now = self.workspace.store, self.workspace.host.clock.now()
        return rev if store.is_commit(rev) else store.commit(rev, [self.trusted], "Under test", now)


def reporting_argv(command: str) -> list[str]:
    """Build the arguments that run `command` with every language's hook, and print its reports."""
    hooks = []
    for file in (files("squad_fleet.languages") / "hooks").iterdir():
        text, name = shlex.quote(file.read_text("utf-8")), file.name.removesuffix(".txt")
        hooks.append(f'printf %s {text} >"$hooks/{name}"')
    hooks += [language.hook for language in LANGUAGES]
    script = (files(__package__) / "collect.sh").read_text("utf-8")
    dependencies = [*ALL.dependency_folders, *ALL.on_path]
    return ["bash", "-c", script, "squad", command, _MARKER, "\n".join(hooks), *dependencies]


def read_run(printed: str, status: int | None, root: Path, secrets: Secrets) -> SuiteRun:
    """Parse what `reporting_argv` printed, without secrets.

    Paths lose `root`, so that a test keeps its name on another machine.
    """
    output, *reports = _REPORT_START.split(printed.replace(f"{root}/", ""))
    output = printable(output)
    found = [parse(report) for report in reports for parse in (parse_junit, *_REPORT_PARSERS)]
    found += [parse(output) for parse in _OUTPUT_PARSERS]
    cases = (_redacted(case, secrets) for cases in found for case in cases or [])
    return SuiteRun(
        status=status,
        cases=without_repeats(cases),
        listed=any(cases is not None for cases in found)
        or bool(_MAKE_DID_NOTHING.fullmatch(output)),
        output=head_and_tail(secrets.redact(output.strip()), _OUTPUT_KEPT),
    )


def _redacted(case: CaseResult, secrets: Secrets) -> CaseResult:
    detail = secrets.redact(printable(case.detail)).strip() if case.broken else ""
    name = tuple(map(secrets.redact, case.name)) if secrets.find(case.id) else case.name
    return case._replace(name=name, detail=head_and_tail(detail, _DETAIL_KEPT))


def _cause(output: str, telling: re.Pattern[str], status: int) -> str:
    lines = telling.findall(output) or output.strip().splitlines() or [f"exit status {status}"]
    last = dict.fromkeys(map(one_line, lines[-2:]))
    return shorten(" ".join(last), 400).rstrip(".")
