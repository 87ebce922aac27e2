"""Splits a change into its tests, what steers the tests, and the code under test."""

import re
from dataclasses import dataclass
from functools import cached_property

from squad_fleet.core.files import Files
from squad_fleet.languages.case import CaseResult, same_file
from squad_fleet.languages.language import searchable_text
from squad_fleet.verification.harness import changes_test_config

TEST_FILE = re.compile(
    r"(?:^|/)(?:test_[^/]*\.(?:py|sh)|[^/]*_test\.(?:py|go|sh)|tests?\.(?:py|rs|sh|[cm]?[jt]s)"
    r"|(?:test-[^/]*|[^/]*[._-](?:test|spec))\.[cm]?[jt]sx?)$"
)
_TEST_SUPPORT = re.compile(
    r"(?:^|/)(?:(?:tests?|spec|testdata|__(?:tests|snapshots|mocks|fixtures)__)/|conftest\.py$)"
    r"|^testing/",
    re.IGNORECASE,
)
_PROSE = re.compile(r"(?:^|/)README[^/]*$|^docs?/.*\.(?:md|rst)$", re.IGNORECASE)
# Rust keeps unit tests in the file that they test, in a module that rustfmt closes in column 1.
_RUST_TESTS = re.compile(r"^#\[cfg\(test\)\]\s*mod \w+ \{\n.*?^\}$", re.MULTILINE | re.DOTALL)
_ASSERTION = re.compile(
    r"\bassert|\b(?:expect|raises)\(|\.should\b|\brequire\.[A-Z]|\bt\.(?:Error|Fatal|\w*[eE]qual|ok)"
)
_NOT_CODE = re.compile(r"#|//|(?:import|from|use) ")


@dataclass(frozen=True)
class ChangeUnderTest:
    paths: list[str]
    before: Files
    after: Files
    command: str
    """The test command, with the package.json script that it starts."""

    @cached_property
    def test_files(self) -> list[str]:
        """Added, edited or deleted, with their helpers and data."""
        return [path for path in self.paths if is_test(path)]

    @cached_property
    def harness(self) -> list[str]:
        return [
            p for p in self.paths if changes_test_config(p, self.before, self.after, self.command)
        ]

    @cached_property
    def with_inline_tests(self) -> list[str]:
        """Source files in which the tests changed."""
        sources = (path for path in self.paths if path.endswith(".rs") and not is_test(path))
        return [p for p in sources if _tests_in(self.before, p) != _tests_in(self.after, p)]

    @cached_property
    def edited_tests(self) -> list[str]:
        """The files of tests that were there before."""
        existing = set(self.before.paths())
        return [path for path in self.test_files + self.with_inline_tests if path in existing]

    def touches(self, case: CaseResult) -> bool:
        """Whether the file of an existing test may have changed."""
        if case.file:
            return any(same_file(case.file, path) for path in self.paths)
        return bool(self.edited_tests)

    def inline_tests_moved(self, code: Files, tests: Files) -> dict[str, bytes]:
        """Each source file with the code of one side and the tests of the other."""
        return {
            path: f"{_RUST_TESTS.sub('', source)}\n{_tests_in(tests, path)}\n".encode()
            for path in self.with_inline_tests
            if (source := searchable_text(code, path))
        }

    def with_fewer_assertions(self) -> list[str]:
        """Nothing if they only moved from one file to another."""
        paths = self.test_files + self.with_inline_tests
        after = {path: _assertions(self.after, path) for path in paths}
        remaining = {line for lines in after.values() for line in lines}
        before = {path: _assertions(self.before, path) for path in paths}
        return [
            path
            for path, lines in before.items()
            if len(lines) > len(after[path]) and not remaining.issuperset(lines)
        ]


def is_test(path: str) -> bool:
    return bool(TEST_FILE.search(path) or _TEST_SUPPORT.search(path)) and not _PROSE.search(path)


def _tests_in(files: Files, path: str) -> str:
    text = searchable_text(files, path)
    return text if is_test(path) else "\n".join(_RUST_TESTS.findall(text))


def _assertions(files: Files, path: str) -> list[str]:
    lines = map(str.strip, _tests_in(files, path).split("\n"))
    return [line for line in lines if _ASSERTION.search(line) and not _NOT_CODE.match(line)]
