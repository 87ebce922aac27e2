"""Suites that run only some tests: those of changed files, or those that a role names."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import PurePosixPath

from squad_fleet.core.errors import BadInput
from squad_fleet.core.files import Files
from squad_fleet.languages.catalog import ALL, LANGUAGES
from squad_fleet.languages.commands import NamedTests, ProjectCommand
from squad_fleet.languages.language import PLAIN_WORDS, Language
from squad_fleet.languages.project import Project
from squad_fleet.verification.change import is_test_file
from squad_fleet.verification.compare import claimed_files, split_claim
from squad_fleet.verification.project.suite import Suite

_PACKAGE_MARKERS = tuple(f"/{name}" for name in ALL.package_markers)


def narrowed(suites: Sequence[Suite], tests: Sequence[NamedTests], top: Project) -> list[Suite]:
    """Limit the suites to some tests, where that is certain to mean the same for those tests.

    Tests that `top` lacks are left out, and so is a suite with none. No tests at all means all.
    """
    tests = [test for test in tests if not test.file.endswith(_PACKAGE_MARKERS)]
    homes = {test: _suites_of(test.file, suites) for test in tests}
    # A helper or a data file may matter to any test.
    if not tests or not all(homes.values()):
        return list(suites)
    own = ([t for t in tests if suite in homes[t] and top.has(t.file)] for suite in suites)
    return [_limited(suite, some, top) for suite, some in zip(suites, own, strict=True) if some]


def read_names(names: Sequence[str], files: Files) -> list[NamedTests]:
    """Find the tests that a role names: by folder, by file, by name, or as `file::name`."""
    found: list[NamedTests] = []
    for name in names:
        if inside := list(filter(is_test_file, files.paths(name.strip("./")))):
            found += map(NamedTests, inside)
        elif paths := claimed_files([name], files):
            found += [NamedTests(path, split_claim(name)) for path in paths]
        else:
            raise BadInput(f"No test file matches {name!r}. Give its path, or `path::name`.")
    return found


def _suites_of(path: str, suites: Sequence[Suite]) -> list[Suite]:
    """List the suites that may run a test file: those of its language, in a folder above it."""
    language = _language_of(path)
    if not (language and is_test_file(path) and PLAIN_WORDS.fullmatch(path)):
        return []
    above = (suite for suite in suites if PurePosixPath(path).is_relative_to(suite.folder))
    return [suite for suite in above if suite.language in (language.name, "")]


def _limited(suite: Suite, tests: Sequence[NamedTests], top: Project) -> Suite:
    language = _language_of(tests[0].file)
    if not (language and all(language.takes(test.file) for test in tests)):
        return suite

    def limit(command: ProjectCommand) -> ProjectCommand:
        is_test = command.kind == "test"
        return language.narrow(command, tests, top.at(command.folder)) if is_test else command

    commands = tuple(map(limit, suite.commands))
    return replace(suite, commands=commands, narrowed=commands != suite.commands)


def _language_of(path: str) -> Language | None:
    return next((language for language in LANGUAGES if language.takes(path)), None)
