"""Readers of what JavaScript's test runners report."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator

from pydantic import BaseModel, ValidationError

from squad_fleet.core.escape import printable
from squad_fleet.core.log import suppressed
from squad_fleet.languages.reports import CaseResult, failure_outcome

_BUN_SUMMARY = re.compile(r"^(.{0,200}?)Ran \d+ tests? across \d+ files?\.", re.MULTILINE)
_BUN_FILE = re.compile(r"(?:::group::)?(\S+\.[cm]?[jt]sx?):")
_BUN_RESULT = re.compile(r"\((pass|fail|skip|todo)\) (.*?)(?: \[[\d.]+m?s\])?")
_BUN_REPEATS = re.compile(r"^\d+ tests? (?:failed|skipped|todo):\n(?:\(.*\n)*", re.MULTILINE)


def parse_bun(output: str) -> list[CaseResult] | None:
    """Read what `bun test` prints where there is no terminal."""
    # In a workspace, each line begins with the name of its package.
    prefixes, lines = sorted(set(_BUN_SUMMARY.findall(output))), output.split("\n")
    parts = ([line[len(each) :] for line in lines if line.startswith(each)] for each in prefixes)
    cases = (case for part in parts for case in _bun_cases("\n".join(part)))
    return _numbered(cases) if prefixes else None


def _bun_cases(output: str) -> list[CaseResult]:
    cases: list[CaseResult] = []
    file, printed = "", list[str]()
    for line in _BUN_REPEATS.sub("", output).replace("\nerror: ", "\nError: ").split("\n"):
        if heading := _BUN_FILE.fullmatch(line):
            file, printed = heading[1], []
        elif found := _BUN_RESULT.fullmatch(line):
            status = {"pass": "passed", "fail": "failed"}.get(found[1], "skipped")
            cases.append(_case(file, found[2].split(" > "), status, "\n".join(printed)))
            printed = []
        elif line.startswith("-----") and "# Unhandled error between tests" in printed[:-2]:
            cases.append(_case(file, [], "failed", "\n".join(printed)))
            printed = []
        else:
            printed.append(line)
    return cases


class _HookLine(BaseModel):
    key: int
    file: str
    name: list[str]
    status: str
    detail: str


def parse_hook_report(report: str) -> list[CaseResult] | None:
    """Read the lines that our hook writes for every runner but Jest and Vitest."""
    heading, *lines = report.split("\n")
    if heading != "squad: tests":
        return None
    tests: dict[int, _HookLine] = {}
    for line in filter(None, lines):
        with suppressed(ValidationError, because="a runner may be killed while it writes"):
            test = _HookLine.model_validate_json(line)
            tests[test.key] = test
    ordered = (tests[key] for key in sorted(tests))
    return _numbered(_case(t.file, t.name, t.status, t.detail) for t in ordered)


class _JestTest(BaseModel):
    ancestorTitles: list[str]
    title: str
    status: str
    failureMessages: list[str] | None = None


class _JestFile(BaseModel):
    name: str
    status: str = ""
    message: str = ""
    assertionResults: list[_JestTest]


class _JestReport(BaseModel):
    testResults: list[_JestFile]


def parse_jest(report: str) -> list[CaseResult] | None:
    """Read Jest's JSON report, which Vitest also writes."""
    try:
        files = _JestReport.model_validate_json(report).testResults
    except ValidationError:
        return None
    # A file that several projects run is listed once for each, in the order in which they end.
    files.sort(key=lambda file: (file.name, file.status == "failed"))
    return _numbered(case for file in files for case in _jest_cases(file))


def _jest_cases(file: _JestFile) -> Iterator[CaseResult]:
    tests = file.assertionResults
    if file.status == "failed" and all(test.status != "failed" for test in tests):
        yield CaseResult(file.name, (), "failed" if tests else "unloaded", file.message)
    for test in tests:
        name, detail = [*test.ancestorTitles, test.title], "\n".join(test.failureMessages or [])
        yield _case(file.name, name, test.status, detail)


def _case(file: str, titles: Iterable[str], status: str, detail: str) -> CaseResult:
    name = tuple(filter(None, titles))
    if status == "failed":
        detail = printable(detail)
        return CaseResult(file, name, failure_outcome(detail), detail)
    return CaseResult(file, name, "passed" if status == "passed" else "skipped")


def _numbered(cases: Iterable[CaseResult]) -> list[CaseResult]:
    """Tell tests of equal names apart, as `adds` and `adds[2]`."""
    seen: Counter[str] = Counter()
    numbered = []
    for case in cases:
        seen[case.id] += 1
        number = f"[{seen[case.id]}]" * (seen[case.id] > 1)
        name = (*case.name[:-1], *(title + number for title in case.name[-1:]))
        numbered.append(case._replace(name=name))
    return numbered
