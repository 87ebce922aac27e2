"""Narrows a test command to some files, where that is certain to mean the same for them."""

import re
import shlex
from collections.abc import Sequence
from pathlib import PurePosixPath

from squad_fleet.core.errors import BadInput
from squad_fleet.core.files import Files
from squad_fleet.languages.language import read_manifest_file, table
from squad_fleet.verification.change import TEST_FILE, is_test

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
