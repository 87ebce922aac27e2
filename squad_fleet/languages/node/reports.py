"""Readers of what JavaScript's test runners report."""

import re
from collections.abc import Iterator

from pydantic import BaseModel, ValidationError

from squad_fleet.languages.reports import CaseResult, failure_outcome
from squad_fleet.languages.tap import named_case

_SUMMARY = re.compile(r"^ℹ tests \d+$", re.MULTILINE)
_RESULT = re.compile(r"( *)([▶✔✖﹣⚠]) (.+?)(?: \([\d.]+ms\)( # .*)?)?")
_FAILURE = re.compile(r"^test at .*\n✖ (.+?)(?: \([\d.]+ms\))?\n((?:(?: .*)?\n)*)", re.MULTILINE)


def parse_node_spec(output: str) -> list[CaseResult] | None:
    """Read what node:test prints by default from Node 23 on."""
    if not _SUMMARY.search(output):
        return None
    details = dict(_FAILURE.findall(output + "\n"))
    cases: list[CaseResult] = []
    suites: list[tuple[str, str]] = []
    printed: list[str] = []
    for line in _FAILURE.sub("", output + "\n").split("\n"):
        found = _RESULT.fullmatch(line)
        if not found or line == "✖ failing tests:":
            printed.append(line)
            continue
        indent, mark, title, directive = found.groups()
        if mark == "▶":
            suites.append((indent, title))
            continue
        is_suite = suites[-1:] == [(indent, title)]
        if is_suite:
            suites.pop()
        if not is_suite or title in details:
            name = (*(suite for _, suite in suites), title)
            detail = "\n".join([*printed, details.get(title, "")])
            cases.append(named_case(name, mark == "✖", mark in "﹣⚠" or bool(directive), detail))
        printed = []
    return cases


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
    """Read Jest's JSON report, which Vitest and our Mocha reporter also write."""
    try:
        files = _JestReport.model_validate_json(report).testResults
    except ValidationError:
        return None
    return [case for file in files for case in _jest_cases(file)]


def _jest_cases(file: _JestFile) -> Iterator[CaseResult]:
    tests = file.assertionResults
    if file.status == "failed" and all(test.status != "failed" for test in tests):
        yield CaseResult(file.name, (), "failed" if tests else "unloaded", file.message)
    for test in tests:
        name = tuple(filter(None, [*test.ancestorTitles, test.title]))
        if test.status == "failed":
            detail = "\n".join(test.failureMessages or [])
            yield CaseResult(file.name, name, failure_outcome(detail), detail)
        else:
            yield CaseResult(file.name, name, "passed" if test.status == "passed" else "skipped")
