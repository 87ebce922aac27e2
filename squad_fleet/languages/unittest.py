"""`python -m unittest -v`."""

import re

from squad_fleet.languages.case import CaseResult, failure_outcome

_SUMMARY = re.compile(r"^-{70}\nRan (\d+) tests? in ", re.MULTILINE)
# A test's docstring takes a line of its own, and what the test prints comes before its result.
_STARTED = re.compile(r"\b(\w+) \(([\w.]+)\)(?:\n.{0,300}?)? \.\.\. ")
_SKIPPED = re.compile(r"^(?:skipped ['\"]|expected failure$)", re.MULTILINE)
_FAILED = re.compile(
    r"^={70}\n(?:FAIL|ERROR|UNEXPECTED SUCCESS): (\w[\w.]*) \(([\w.]+)\)"
    r"(.*\n(?:(?!={70}\n|-{70}\nRan ).*\n)*)",
    re.MULTILINE,
)
_NOT_IMPORTED = "unittest.loader._FailedTest"


def parse_unittest(output: str) -> list[CaseResult] | None:
    totals = _SUMMARY.findall(output)
    started = _STARTED.split(output)[1:] if totals else []
    if not started:
        return [] if set(totals) == {"0"} else None
    cases = [
        CaseResult("", _name(method, owner), "skipped" if _SKIPPED.search(after) else "passed")
        for method, owner, after in zip(started[::3], started[1::3], started[2::3], strict=True)
        if not owner.startswith(_NOT_IMPORTED)
    ]
    for method, owner, detail in _FAILED.findall(output):
        if owner.startswith(_NOT_IMPORTED):
            cases.append(CaseResult("", tuple(method.split(".")), "unloaded", detail))
        else:
            cases.append(CaseResult("", _name(method, owner), failure_outcome(detail), detail))
    return cases


def _name(method: str, owner: str) -> tuple[str, ...]:
    """Python 3.11 began to repeat the method after its class."""
    return (*owner.removesuffix(f".{method}").split("."), method)
