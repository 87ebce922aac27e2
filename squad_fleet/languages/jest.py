"""Jest's JSON report, which Vitest and our Mocha reporter also write."""

from collections.abc import Iterator

from pydantic import BaseModel, ValidationError

from squad_fleet.languages.case import Case, failure


class _Test(BaseModel):
    ancestorTitles: list[str]
    title: str
    status: str
    failureMessages: list[str] | None = None


class _File(BaseModel):
    name: str
    status: str = ""
    message: str = ""
    assertionResults: list[_Test]


class _Report(BaseModel):
    testResults: list[_File]


def parse(report: str) -> list[Case] | None:
    try:
        files = _Report.model_validate_json(report).testResults
    except ValidationError:
        return None
    return [case for file in files for case in _cases(file)]


def _cases(file: _File) -> Iterator[Case]:
    tests = file.assertionResults
    if file.status == "failed" and all(test.status != "failed" for test in tests):
        yield Case(file.name, (), "failed" if tests else "unloaded", file.message)
    for test in tests:
        name = tuple(filter(None, [*test.ancestorTitles, test.title]))
        if test.status == "failed":
            detail = "\n".join(test.failureMessages or [])
            yield Case(file.name, name, failure(detail), detail)
        else:
            yield Case(file.name, name, "passed" if test.status == "passed" else "skipped")
