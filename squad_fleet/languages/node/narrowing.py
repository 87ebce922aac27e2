"""Runs of only some tests. The hook picks them from those that the command would run."""

import json
import posixpath
import re
from collections.abc import Sequence

from squad_fleet.languages.commands import NamedTests, ProjectCommand
from squad_fleet.languages.node.tasks import reached
from squad_fleet.languages.project import Project

_MAX_NEIGHBOURS = 300
_DECLARES_TESTS = re.compile(r"\b(?:test|it|describe|suite|context)(?:\.\w+)*\s*[(`]")
_RELATIVE_IMPORT = re.compile(r"\b(?:require\(|import\(?|from)\s*[\"'](\.[^\"']*)[\"']")
_SCRIPT_SUFFIX = re.compile(r"\.[cm]?[jt]sx?$")
# These fail if too little of the code is covered, and the hook cannot tell them not to.
_NEEDS_ALL_TESTS = re.compile(r"--test-coverage-[lbf]|^(?:bnt|borp) .*coverage")


def narrow(
    command: ProjectCommand, tests: Sequence[NamedTests], project: Project
) -> ProjectCommand:
    """Name the tests to the hook, unless one of the files also serves other tests."""
    files = sorted({test.file for test in tests})
    if any(_NEEDS_ALL_TESTS.search(call.line) for call in reached(command.text, project)):
        return command
    if not _stand_alone(files, project.at("")):
        return command
    if command.text == "bun test":
        return command.with_arguments([command.relative(file) for file in files])
    # `adds[2]` is the second test that is called `adds`.
    named = [(test.file, [re.sub(r"\[\d+\]$", "", part) for part in test.name]) for test in tests]
    return command.within(env={"SQUAD_NODE_TESTS": json.dumps(named)})


def _stand_alone(files: Sequence[str], top: Project) -> bool:
    """Tell whether each file declares tests, and no file beside it or just above imports it."""
    folders = {posixpath.dirname(file) for file in files}
    folders |= set(map(posixpath.dirname, folders))
    near = (path for path in top.paths if posixpath.dirname(path) in folders)
    imported = {
        _SCRIPT_SUFFIX.sub("", top.at(posixpath.dirname(path)).path(target))
        for path in sorted(filter(_SCRIPT_SUFFIX.search, near))[:_MAX_NEIGHBOURS]
        for target in _RELATIVE_IMPORT.findall(top.text(path))
    }
    return all(
        _DECLARES_TESTS.search(top.text(file)) and _SCRIPT_SUFFIX.sub("", file) not in imported
        for file in files
    )
