"""`go test -v` and `go test -json`."""

import re
from collections import defaultdict

from pydantic import BaseModel, ValidationError

from squad_fleet.languages.reports import CaseOutcome, CaseResult

_RUNNING = re.compile(r"=== (?:RUN|CONT|NAME) +(\S+)")
_RESULT = re.compile(r"--- (PASS|FAIL|SKIP): (\S+) \([\d.]+s\)$")
_PACKAGE = re.compile(r"(ok  |FAIL|\?   )\t(\S+)(?:\t| (\[(?:build|setup) failed\]))")
_OUTCOMES: dict[str, CaseOutcome] = {"PASS": "passed", "FAIL": "failed", "SKIP": "skipped"}


class _GoTestEvent(BaseModel):
    Package: str = ""
    Output: str = ""


def parse_go_test(output: str) -> list[CaseResult] | None:
    cases: list[CaseResult] = []
    results: dict[str, CaseOutcome] = {}
    printed: dict[str, list[str]] = defaultdict(list)
    running, is_go = "", False
    for line in _as_text(output).split("\n"):
        if started := _RUNNING.fullmatch(line):
            running = started[1]
        elif result := _RESULT.search(line):
            running = result[2]
            results[running] = _OUTCOMES[result[1]]
        elif package := _PACKAGE.match(line):
            cases += _cases(package, results, printed)
            results, printed, running, is_go = {}, defaultdict(list), "", True
        else:
            printed[running].append(line)
    return cases if is_go else None


def _cases(
    package: re.Match[str], results: dict[str, CaseOutcome], printed: dict[str, list[str]]
) -> list[CaseResult]:
    verdict, path, build_failed = package.groups()
    cases = [
        CaseResult("", (path, *name.split("/")), outcome, "\n".join(printed[name]))
        for name, outcome in results.items()
    ]
    if verdict == "FAIL" and "failed" not in results.values():
        detail = "\n".join(line for lines in printed.values() for line in lines)
        cases.append(CaseResult("", (path,), "unloaded" if build_failed else "failed", detail))
    return cases


def _as_text(output: str) -> str:
    """With -json, packages take turns; without it, each one's lines come together."""
    by_package: dict[str, list[str]] = defaultdict(list)
    for line in output.split("\n"):
        package, text = _event(line) if '"Action":' in line else ("", f"{line}\n")
        by_package[package].append(text)
    return "".join(text for texts in by_package.values() for text in texts)


def _event(line: str) -> tuple[str, str]:
    try:
        event = _GoTestEvent.model_validate_json(line)
    except ValidationError:
        return "", ""
    return event.Package, event.Output
