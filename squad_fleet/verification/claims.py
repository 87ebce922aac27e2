"""The tests that a claim names, however a person or a model spells them."""

import re
from collections.abc import Iterable, Sequence

from squad_fleet.core.files import Files
from squad_fleet.languages.catalog import either
from squad_fleet.languages.project import searchable_text
from squad_fleet.languages.reports import CaseResult, same_file
from squad_fleet.verification.change import TEST_FILE

_SUFFIX = either(lambda language: language.suite.suffix)
_PATH = re.compile(rf"[`\s]*(?:\./)?([\w@./\[\]-]+\.{_SUFFIX})(?![\w.])(?::\d+)?(.*)", re.S)
_UNITTEST_NAME = re.compile(r"^(\w+) \(([\w.]+?)(?:\.\1)?\)$")


def claimed_files(claimed: Sequence[str], files: Files) -> list[str]:
    """List the test files that claims name, or that hold a test named without its file."""
    paths = [found[1] for found in map(_PATH.fullmatch, claimed) if found]
    titles = [
        re.split(r"::|\.| > ", name.partition("[")[0])[-1].strip("` ")
        for name in claimed
        if not _PATH.fullmatch(name)
    ]
    return [
        file
        for file in filter(TEST_FILE.search, files.paths())
        if any(same_file(path, file) for path in paths)
        or any(title and title in searchable_text(files, file) for title in titles)
    ]


def cases_named(claimed: str, cases: Iterable[CaseResult]) -> list[CaseResult]:
    """Find a test with all its parameters, or every test of a suite or a file."""
    claimed = _UNITTEST_NAME.sub(r"\2.\1", claimed)
    found = _PATH.fullmatch(claimed)
    path, title = found.groups() if found else ("", claimed)
    whole, wanted = _words(claimed), _words(title)
    return [
        case
        for case in cases
        if case.id == claimed
        or _is_called(case, whole)
        or (path and case.file and same_file(path, case.file) and not title.strip("` "))
        or (path and (not case.file or same_file(path, case.file)) and _is_called(case, wanted))
    ]


def without_parameters(case: CaseResult) -> tuple[str, ...]:
    """Return a test's file and name without the `[...]` of a parametrised run."""
    return (case.file, *(part.partition("[")[0] for part in case.name))


def _is_called(case: CaseResult, wanted: str) -> bool:
    if not wanted or wanted.rpartition(" ")[2] not in case.id.casefold():
        return False
    folders = case.file.rpartition(".")[0].split("/")
    for name in (case.name, without_parameters(case)[1:]):
        parts = [_words(part) for part in (*folders, *name)]
        # A file's name alone is no test: `test_slug` must not stand for all of test_slug.py.
        for end in range(len(folders) + 1, len(parts) + 1):
            if any(" ".join(filter(None, parts[start:end])) == wanted for start in range(end)):
                return True
    return False


def _words(text: str) -> str:
    # Go writes a space in a name as `_`, and a sign tells one parameter from another.
    return " ".join(re.findall(r"(?<![^\W_])-?[^\W_]+|[^\W_]+", text.casefold()))
