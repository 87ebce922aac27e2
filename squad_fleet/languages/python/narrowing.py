"""Test commands that run only some tests."""

import json
import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import PurePosixPath

from squad_fleet.languages.commands import NamedTests, ProjectCommand
from squad_fleet.languages.language import PLAIN_WORDS
from squad_fleet.languages.project import Project
from squad_fleet.languages.python.calls import launched
from squad_fleet.languages.shell import calls

_PYTEST = re.compile(r"((?:\S+ )*?(?:\S*/)?pytest(?: -[qvxs]+| --\S+=\S+)*)((?: [^-\s]\S*)*)")
_UNITTEST = re.compile(r"\S+ -m unittest discover(?: -v| -[st] \S+)*")


def narrow(command: ProjectCommand, tests: Sequence[NamedTests], _: Project) -> ProjectCommand:
    """Have the hook run only `tests`, however the runner is started."""
    chosen = {"SQUAD_PYTHON_TESTS": json.dumps(tests)}
    files = list(dict.fromkeys(command.relative(test.file) for test in tests))
    return _with_files(command, files).within(env=chosen)


def _with_files(command: ProjectCommand, files: Sequence[str]) -> ProjectCommand:
    """Also name the files in a plain command, where people can see them."""
    if not PLAIN_WORDS.fullmatch(command.text):
        return command
    is_pytest = any(launched(call).program == "pytest" for call in calls(command.text))
    if is_pytest and (pytest := _PYTEST.fullmatch(command.text)):
        folders = pytest[2].split() or ["."]
        inside = (any(map(PurePosixPath(path).is_relative_to, folders)) for path in files)
        return replace(command, text=pytest[1]).with_arguments(files) if all(inside) else command
    if _UNITTEST.fullmatch(command.text) and len(files) == 1:
        return command.with_arguments(["-p", PurePosixPath(files[0]).name])
    return command
