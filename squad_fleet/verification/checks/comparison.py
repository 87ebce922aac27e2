"""The runs of the checks with and without a change, and what is new in them."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, partial

from squad_fleet.core.text import head_and_tail, joined_within
from squad_fleet.languages.catalog import ALL
from squad_fleet.languages.commands import ProjectCommand
from squad_fleet.verification.checks.findings import CheckOutput, LocatedFinding
from squad_fleet.verification.checks.result import CheckResult, CheckStatus
from squad_fleet.verification.failures import Failure
from squad_fleet.verification.project.hooks import HOOKS_FILE
from squad_fleet.verification.project.suite import Suite
from squad_fleet.verification.results import CommandRun
from squad_fleet.verification.runner import CheckRunner
from squad_fleet.verification.step_kinds import statement_of
from squad_fleet.verification.steps import stepped

_ROOM = 4000
_FINDINGS_SHOWN = 30
_NO_PROGRAM = re.compile(r": line \d+: \S+: command not found$", re.MULTILINE)
_TOOL_IS_MISSING = re.compile(
    rf": (?:command )?not found|No rule to make target|{ALL.not_started}|{ALL.missing_check}"
)
_MODULE_IS_MISSING = re.compile(ALL.missing_import)
_SUMS_UP = re.compile(r"\b\d+ (?:\w+ )?(?:file|error|warning|problem|issue|offen[sc]e)s?\b")
_WORST_FIRST: Sequence[CheckStatus] = ("new", "unclear", "not_run", "known")

_Verdict = tuple[CheckStatus, str]
_OnBase = Callable[[int], CommandRun | None]
"""Gives the run of a check, or of one step, before the change. Its argument counts the reruns."""


@dataclass(frozen=True)
class CheckComparison:
    """The checks of one suite on `tree`. Where one fails, it is compared with `since`, if given."""

    runner: CheckRunner
    suite: Suite
    tree: str
    since: str | None
    adds_packages: bool = False
    """Whether the change declares packages, which the checks' own environments may not have."""

    def results(self) -> list[tuple[CommandRun, CheckResult]]:
        """Run each check, and give its run with its result."""
        found = []
        for run in self.runner.check(self.tree, self.suite):
            (status, output), check = self._verdict(run), run.command
            result = CheckResult(command=check.shown, status=status, output=output)
            result.altered = self._calls(check, self.tree) != self._calls(check, self._base)
            found.append((run, result))
        return found

    @property
    def _base(self) -> str:
        return self.since or self.tree

    def _verdict(self, now: CommandRun) -> _Verdict:
        # A check such as `test -z "$(gofmt -l .)"` passes when its tool is not there.
        if now.status is None or (now.status == 0 and _NO_PROGRAM.search(now.output)):
            return "not_run", now.cause
        on_base = partial(self._check_on_base, now.command)
        if now.status == 0:
            return "passed", self._new_warnings(now, on_base)
        before = on_base(0)
        script = before and stepped(now.command, self.runner.project(self.tree))
        if not (before and script and before.status is not None):
            return self._compared(now, on_base)
        if before.status == 0:  # the steps only add what lies behind the first that fails
            whole = self._compared(now, on_base)
            steps = self._by_steps(now.command, lambda _, attempt: on_base(attempt))
            return steps if steps and steps[0] == whole[0] else whole
        steps = None
        if self.runner.check_steps(self._base, self.suite, now.command):
            steps = self._by_steps(now.command, partial(self._step_on_base, now.command))
        status, output = steps or self._compared(now, on_base)
        return "unclear" if status == "known" and not script.is_complete else status, output

    def _new_warnings(self, now: CommandRun, on_base: _OnBase) -> str:
        """List what a passing check says of lines of the change, and did not say of the base."""
        found = self._read(now, self.tree)
        found.findings = [it for it in found.findings if it.line and it.file in self._renamed]
        if not (found.findings and (before := on_base(0))):
            return ""
        new = found.new_since(self._read(before, self._base), self._renamed)
        return _listed(new, []) if new else ""

    def _check_on_base(self, check: ProjectCommand, attempt: int) -> CommandRun | None:
        # A step of CI may need those before it, but a hook stands alone.
        suite = self.suite.with_commands([check]) if check.source == HOOKS_FILE else self.suite
        runs = self.runner.check(self.since, suite, attempt) if self.since else []
        return next((run for run in runs if run.command == check), None)

    def _step_on_base(
        self, check: ProjectCommand, step: CommandRun, attempt: int
    ) -> CommandRun | None:
        steps = self.runner.check_steps(self._base, self.suite, check, attempt)
        return next((each for each in steps if each.id == step.id), None)

    def _by_steps(
        self, check: ProjectCommand, on_base: Callable[[CommandRun, int], CommandRun | None]
    ) -> _Verdict | None:
        """Judge each step on its own, since one that fails would hide the next."""
        failed = [s for s in self.runner.check_steps(self.tree, self.suite, check) if s.status]
        verdicts = [self._compared(step, partial(on_base, step)) for step in failed]
        for worst in _WORST_FIRST:
            if outputs := [output for status, output in verdicts if status == worst]:
                return worst, joined_within(outputs, _ROOM).strip()
        return None

    def _compared(self, now: CommandRun, on_base: _OnBase) -> _Verdict:
        found, before = self._read(now, self.tree), on_base(0)
        if _could_not_start(now, found) and (now.wanted_network or not before or before.status):
            return "not_run", now.cause
        if before and before.status is None:
            return "unclear", ""
        known = self._read(before, self._base) if before else CheckOutput(found.project)
        new = found.new_since(known, self._renamed)
        own = [f for f in new if not (self.adds_packages and _MODULE_IS_MISSING.search(f.message))]
        if new and not own:
            return "not_run", "its environment lacks a package that the change adds"
        if not (before and before.status):
            printed = _listed(own, found.rest) if own else head_and_tail(now.whole, _ROOM)
            return "new", printed or f"It fails with {now.cause}, and prints nothing."
        return ("new", _listed(own, [])) if own else self._by_other_lines(now, before, on_base)

    def _by_other_lines(self, now: CommandRun, before: CommandRun, on_base: _OnBase) -> _Verdict:
        """Compare two failures by the lines that belong to no file."""
        has_findings = bool(self._read(before, self._base).findings)

        def failure(run: CommandRun, rev: str) -> Failure:
            read = self._read(run, rev)
            # Some tools count their findings in the last line, and in the status.
            lines = (line for line in read.rest if not (read.findings and _SUMS_UP.search(line)))
            other = Failure.of_command("\n".join(lines), 1 if has_findings else run.status or 0)
            return other.only_faults() if has_findings else other

        rest, was = failure(now, self.tree), failure(before, self._base)
        # A second run of the base shows which numbers waver.
        news = rest.news_since(was)
        news = news and rest.news_since(was, failure(on_base(1) or before, self._base))
        if news:
            return "new", head_and_tail("\n".join(news), _ROOM)
        is_vague = rest.is_vague and not self._read(now, self.tree).findings
        return "unclear" if is_vague else "known", ""

    def _read(self, run: CommandRun, rev: str) -> CheckOutput:
        return CheckOutput.read(run.whole, self.runner.project(rev).at(run.command.folder))

    def _calls(self, check: ProjectCommand, rev: str) -> list[str]:
        return [call.text for call in statement_of(check, self.runner.project(rev)).reached()]

    @cached_property
    def _renamed(self) -> Mapping[str, str]:
        changes = self.runner.workspace.store.changes(self._base, self.tree)
        return {change.path: change.old_path for change in changes}


def _could_not_start(run: CommandRun, output: CheckOutput) -> bool:
    """Tell whether a check lacked a program or a download. Source lines may hold such words too."""
    is_about_code = any(each.line for each in output.findings) and run.status not in (126, 127)
    return not is_about_code and bool(run.not_started or _TOOL_IS_MISSING.search(run.output))


def _listed(findings: Sequence[LocatedFinding], rest: Sequence[str]) -> str:
    """Write findings out. Those that name no line need what else the check printed."""
    texts = [each.text for each in findings[:_FINDINGS_SHOWN]]
    if more := len(findings[_FINDINGS_SHOWN:]):
        texts.append(f"And {more} more.")
    if not any(each.line for each in findings):
        texts.append("\n".join(rest).strip())
    return joined_within([*filter(None, texts)], _ROOM)
