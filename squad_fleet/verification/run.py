"""One run of a test command, and what its runners reported."""

import re
from functools import cached_property
from importlib.resources import files
from pathlib import Path

from pydantic import BaseModel

from squad_fleet.core.escape import printable
from squad_fleet.core.secrets import Secrets
from squad_fleet.core.text import head_and_tail
from squad_fleet.languages import go, jest, junit, node_spec, rust, unittest
from squad_fleet.languages import reports as tap
from squad_fleet.languages.case import CaseResult, without_repeats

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
    found = [runner.parse(report) for report in reports for runner in (junit, jest)]
    found += [runner.parse(output) for runner in (tap, node_spec, go, rust, unittest)]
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
