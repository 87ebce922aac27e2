"""The runs of the checks with and without a change, and what is new in them."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from squad_fleet.core.text import head_and_tail, joined_within
from squad_fleet.languages.catalog import ALL
from squad_fleet.languages.commands import ProjectCommand
from squad_fleet.verification.checks.findings import CheckOutput, LocatedFinding
from squad_fleet.verification.checks.result import CheckResult, CheckStatus
from squad_fleet.verification.failures import Failure
from squad_fleet.verification.project.suite import Suite
from squad_fleet.verification.results import CommandRun
from squad_fleet.verification.runner import CheckRunner
from squad_fleet.verification.steps import stepped

_ROOM = 4000
_FINDINGS_SHOWN = 30
_TOOL_IS_MISSING = re.compile(
    rf": (?:command )?not found|No rule to make target|{ALL.not_started}|{ALL.missing_check}"
)
_MODULE_IS_MISSING = re.compile(ALL.missing_import)
_WORST_FIRST: Sequence[CheckStatus] = ("new", "unclear", "not_run", "known", "passed")
_Verdict = tuple[CheckStatus, str]


@dataclass(frozen=True)
class CheckComparison:
    """The checks of one suite on `tree`. Where one fails, it is compared with `since`, if given."""

    runner: CheckRunner
    suite: Suite
    tree: str
    since: str | None
    lacks_packages: bool = False
    """Whether the change declares packages that the checks' own environments may not have."""

    def results(self) -> list[tuple[CommandRun, CheckResult]]:
        """Run each check, and give its run with its result."""
        runs = self.runner.check(self.tree, self.suite)
        verdicts = [self._verdict(number, run) for number, run in enumerate(runs)]
        return [
            (run, CheckResult(command=run.command.shown, status=status, output=output))
            for run, (status, output) in zip(runs, verdicts, strict=True)
        ]

    def _verdict(self, number: int, now: CommandRun) -> _Verdict:
        if now.status == 0:
            return "passed", ""
        if now.status is None:
            return "not_run", now.cause

        def on_base(attempt: int = 0) -> CommandRun | None:
            return (
                self.runner.check(self.since, self.suite, attempt)[number] if self.since else None
            )

        before = on_base()
        if (
            before
            and before.status
            and (script := stepped(now.command, self.runner.project(self.tree)))
        ):
            status, output = self._by_steps(now.command) or self._compared(now, before, on_base)
            return ("unclear" if status == "known" and not script.is_complete else status), output
        return self._compared(now, before, on_base)

    def _by_steps(self, command: ProjectCommand) -> _Verdict | None:
        """Compare each step on its own, since one that fails on the base would hide the next."""

        def on_base(step: CommandRun) -> Callable[[int], CommandRun | None]:
            def run(attempt: int) -> CommandRun | None:
                steps = self.runner.check_steps(self.since or "", self.suite, command, attempt)
                return next((each for each in steps if each.id == step.id), None)

            return run

        failed = [s for s in self.runner.check_steps(self.tree, self.suite, command) if s.status]
        verdicts = [self._compared(step, on_base(step)(0), on_base(step)) for step in failed]
        for worst in _WORST_FIRST:
            if outputs := [output for status, output in verdicts if status == worst]:
                return worst, joined_within(outputs, _ROOM)
        return None

    def _compared(
        self,
        now: CommandRun,
        before: CommandRun | None,
        on_base: Callable[[int], CommandRun | None],
    ) -> _Verdict:
        found = self._read(now, self.tree)
        is_stuck = now.not_started or _TOOL_IS_MISSING.search(now.output)
        worked_before = before is not None and before.status == 0
        is_about_code = any(each.line for each in found.findings) and now.status not in (126, 127)
        if is_stuck and not is_about_code and (now.wanted_network or not worked_before):
            return "not_run", now.cause
        if before and before.status is None:
            return "unclear", ""
        known = self._read(before, self.since or "") if before else CheckOutput(found.project)
        new = found.new_since(known, self._renamed)
        own = [f for f in new if not (self.lacks_packages and _MODULE_IS_MISSING.search(f.message))]
        if new and not own:
            return "not_run", "its environment lacks a package that the change adds"
        if not (before and before.status):
            return "new", _listed(own, found.rest) if own else head_and_tail(now.whole, _ROOM)

        def failure(run: CommandRun | None, rev: str) -> Failure:
            read = self._read(run, rev) if run else known
            other = Failure.of_command("\n".join(read.rest), (run and run.status) or 0)
            return other.only_faults() if known.findings else other

        if own:
            return "new", _listed(own, [])
        rest, was = failure(now, self.tree), failure(before, self.since or "")
        if found.findings:  # some tools count their findings in the status
            was = replace(was, status=rest.status)
        # A second run of the base shows which numbers waver.
        if rest.news_since(was) and (
            news := rest.news_since(was, failure(on_base(1), self.since or ""))
        ):
            return "new", head_and_tail("\n".join(news), _ROOM)
        return ("known" if found.findings or not rest.is_vague else "unclear"), ""

    def _read(self, run: CommandRun, rev: str) -> CheckOutput:
        return CheckOutput.read(run.whole, self.runner.project(rev).at(run.command.folder))

    @cached_property
    def _renamed(self) -> Mapping[str, str]:
        changes = self.runner.workspace.store.changes(self.since, self.tree) if self.since else []
        return {change.path: change.old_path for change in changes}


def _listed(findings: Sequence[LocatedFinding], rest: Sequence[str]) -> str:
    """Write findings out. Those that name no line need what else the check printed."""
    texts = [each.text for each in findings[:_FINDINGS_SHOWN]]
    if more := len(findings[_FINDINGS_SHOWN:]):
        texts.append(f"And {more} more.")
    if not any(each.line for each in findings):
        texts.append("\n".join(rest).strip())
    return joined_within([*filter(None, texts)], _ROOM)
