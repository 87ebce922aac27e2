"""Tells whether a changed file decides which tests run, or what counts as passing."""

import re
import shlex
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import PurePosixPath

from squad_fleet.core.errors import BadInput
from squad_fleet.core.files import Files
from squad_fleet.languages.language import read_manifest_file, searchable_text, table
from squad_fleet.languages.reports import CaseResult, same_file
from squad_fleet.verification.detect import MAKEFILES

_RUNNER_CONFIG = re.compile(
    r"\.?pytest\.(?:ini|toml)|noxfile\.py|(?:site|user)customize\.py|(?:pytest|unittest)\.py"
    r"|(?:jest|vitest|ava)\.(?:config|setup|workspace)\.\w+|\.mocharc.*|mocha\.opts|\.taprc|\.npmrc"
)
# In these files only the matching parts steer a test run.
_STEERING_PARTS = {
    "conftest.py": r"(?:^def pytest_|^collect_ignore|^pytest_plugins|^@.*autouse).*(?:\n\s.*)*"
    r"|\b_?exit\(.*",
    "setup.cfg": r"^\[tool:pytest\].*(?:\n(?!\[).*)*",
    "tox.ini": r"^\[(?:pytest|testenv).*(?:\n(?!\[).*)*",
    "Cargo.toml": r"^ *(?:test|doctest|harness|autotests|default-members) *=.*",
}


def changes_test_config(path: str, before: Files, after: Files, command: str) -> bool:
    name = PurePosixPath(path).name
    if name in ("package.json", "pyproject.toml"):
        return _test_settings(before, path) != _test_settings(after, path)
    if name in _STEERING_PARTS:
        old, new = (
            re.findall(_STEERING_PARTS[name], searchable_text(files, path), re.MULTILINE)
            for files in (before, after)
        )
        return [part.strip() for part in old] != [part.strip() for part in new]
    if name in MAKEFILES or name.endswith(".mk"):
        return bool(re.search(r"\bmake\b", command))
    is_started = rf"(?:^|[;&|]|\b(?:sh|bash|python3?|node) ) *(?:\./)?{re.escape(path)}(?![^\s;&|])"
    return bool(_RUNNER_CONFIG.fullmatch(name) or re.search(is_started, command))


def _test_settings(files: Files, path: str) -> dict[str, object]:
    try:
        data = read_manifest_file(files, path)
    except BadInput:
        return {}
    scripts = table(data, "scripts")
    reached = {"pretest", "test", "posttest"}
    for _ in scripts:
        called = re.findall(r"[\w:-]+", " ".join(str(scripts.get(name)) for name in reached))
        reached |= set(called) & set(scripts)
    settings = {f"scripts.{name}": scripts.get(name) for name in reached}
    settings |= {key: data.get(key) for key in ("jest", "mocha", "ava", "tap")}
    settings["pytest"] = table(data, "tool", "pytest")
    return {key: value for key, value in settings.items() if value}


# SEAM: Splits a change into its tests, what steers the tests, and the code under test.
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


# SEAM: Narrows a test command to some files, where that is certain to mean the same for them.
_PLAIN = re.compile(r"[\w ./:=@,+-]+")
_PYTEST = re.compile(r"((?:\S+ )*?(?:\S*/)?pytest(?: -[qvxs]+| --\S+=\S+)*)((?: [^-\s]\S*)*)")
_UNITTEST = re.compile(r"\S+ -m unittest discover(?: -v| -[st] \S+)*")
_GO = re.compile(r"(go test(?: -\S+)*) \./\.\.\.")
_PACKAGE_SCRIPT = re.compile(r"(npm|pnpm|yarn) (?:run )?test")
_TAKES_FILES = re.compile(r"(?:jest|vitest(?: run)?|node --test)(?: --[\w-]+=\S+)*")
_RUNNABLE = {"python": r"\.py$", "go": r"\.go$", "node": r"\.[cm]?[jt]sx?$"}


def package_script(command: str, files: Files) -> str:
    """What package.json has `command` run; empty if it is not such a command."""
    try:
        package = (
            read_manifest_file(files, "package.json") if _PACKAGE_SCRIPT.search(command) else {}
        )
    except BadInput:
        return ""
    return str(table(package, "scripts").get("test", ""))


def related_tests(paths: Sequence[str], files: Files) -> list[str]:
    """The tests among `paths`, and those named after the source files among them."""
    names = {_subject(path) for path in paths if not is_test(path)}
    folders = {PurePosixPath(path).parent for path in paths if path.endswith(".go")}
    related = (
        path
        for path in filter(TEST_FILE.search, files.paths())
        if _subject(path) in names or PurePosixPath(path).parent in folders
    )
    return sorted({*filter(is_test, paths), *related})


def narrow_command(command: str, tests: Sequence[str], files: Files) -> str | None:
    """`command` itself if it cannot be narrowed; None if `files` hold none of `tests`."""
    tests = [path for path in tests if not path.endswith("/__init__.py")]
    # A helper or a data file may matter to any test.
    if not tests or not all(TEST_FILE.search(path) and _PLAIN.fullmatch(path) for path in tests):
        return command
    existing = files.paths()
    present = [f"./{path}" if path.startswith("-") else path for path in tests if path in existing]
    if _all_are("python", tests) and _PLAIN.fullmatch(command):
        return _python(command, tests, present)
    if _all_are("go", tests) and (go := _GO.fullmatch(command)):
        packages = {PurePosixPath(path).parent for path in existing if path.endswith(".go")}
        wanted = packages & {PurePosixPath(path).parent for path in tests}
        return _with(go[1], sorted(f"./{package}" for package in wanted))
    manager = _PACKAGE_SCRIPT.fullmatch(command)
    if (
        _all_are("node", tests)
        and manager
        and _TAKES_FILES.fullmatch(package_script(command, files))
    ):
        return _with(f"{command} --" if manager[1] == "npm" else command, present)
    return command


def _python(command: str, tests: list[str], present: list[str]) -> str | None:
    if pytest := _PYTEST.fullmatch(command):
        folders = pytest[2].split() or ["."]
        inside = (any(map(PurePosixPath(path).is_relative_to, folders)) for path in tests)
        return _with(pytest[1], present) if all(inside) else command
    if _UNITTEST.fullmatch(command) and len(tests) == 1:
        return _with(f"{command} -p", [PurePosixPath(path).name for path in present])
    return command


def _with(command: str, arguments: list[str]) -> str | None:
    return f"{command} {shlex.join(arguments)}" if arguments else None


def _all_are(language: str, paths: list[str]) -> bool:
    return all(re.search(_RUNNABLE[language], path) for path in paths)


def _subject(path: str) -> str:
    return re.sub(r"^test[_-]|[._-](?:test|spec)$", "", PurePosixPath(path).stem)
