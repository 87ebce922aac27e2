"""Jest's JSON report, which Vitest and our Mocha reporter also write."""

from collections.abc import Iterator

from pydantic import BaseModel, ValidationError

from squad_fleet.languages.case import CaseResult, failure_outcome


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
    try:
        files = _JestReport.model_validate_json(report).testResults
    except ValidationError:
        return None
    return [case for file in files for case in _cases(file)]


def _cases(file: _JestFile) -> Iterator[CaseResult]:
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
