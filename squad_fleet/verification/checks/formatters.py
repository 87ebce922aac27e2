"""The formatters that a project's commands run, each turned from checking into writing."""

import re
import shlex
from collections.abc import Iterator, Sequence
from dataclasses import replace

from squad_fleet.core.errors import BadInput
from squad_fleet.core.log import suppressed
from squad_fleet.languages.catalog import ALL
from squad_fleet.languages.commands import ProjectCommand
from squad_fleet.languages.language import TaskPart
from squad_fleet.languages.project import Project, once_per_project
from squad_fleet.languages.shell import (
    ShellCall,
    calls,
    in_subshell,
    possible_calls,
    rewrite,
    statements,
)
from squad_fleet.verification.project.hooks import HOOKS_FILE, formatting_call
from squad_fleet.verification.project.programs import (
    as_writing,
    formatter_of,
    is_ignored_tool,
    with_launched,
)
from squad_fleet.verification.project.purpose import Statement
from squad_fleet.verification.step_kinds import statement_of

_MAX_DEPTH = 6
_MAX_FORMATTERS = 12
_FORMATTER = "|".join(each.calls for each in ALL.formatters)
_PREPARES = re.compile(r"(?:cd|export|source|\.) |\w+=(?:\S*|\"[^\"]*\"|\$\(.*\))$")


def formatters_in(commands: Sequence[ProjectCommand], top: Project) -> list[ProjectCommand]:
    """Make a command of each formatter that these run, with their tools, options and paths."""
    found: dict[tuple[str, str], ProjectCommand] = {}
    for command in commands:
        if command.source == HOOKS_FILE:
            texts = formatting_call(command, top)
        else:
            texts = list(_writing(statement_of(command, top), _MAX_DEPTH))
        # What CI started in the background is for the tests alone.
        prelude = tuple(line for line in command.prelude if not line.endswith("&"))
        for text in texts:
            found.setdefault((command.folder, text), replace(command, text=text, prelude=prelude))
    return list(found.values())[:_MAX_FORMATTERS]


def _writing(script: Statement, depth: int) -> Iterator[str]:
    """Yield a script for each formatter in this one, which runs nothing else of it."""
    if not (depth and any(each.begins_with(_FORMATTER) for each in _all_calls(script))):
        return
    opening: list[str] = []
    for line in _lines(script.text):
        here = replace(script, text=line)
        yield from ("\n".join([*opening, text]) for text in _in_line(here, depth))
        opening += [line] * bool(_PREPARES.match(line))
        if line.startswith("cd ") and (made := calls(line)):
            there = script.project.at(script.project.path(made[0].words[-1]))
            script = replace(script, project=there) if there.paths else script


def _in_line(line: Statement, depth: int) -> Iterator[str]:
    if (inner := in_subshell(line.text)) is not None:
        yield from _writing(replace(line, text=inner), depth - 1)
        return
    manifests = _manifests(line.project)

    def alone(call: ShellCall) -> ShellCall | str:
        is_tool = replace(line, text=call.text).purpose() in ("test", "check")
        is_tool = is_tool or is_ignored_tool(with_launched(call)[-1])
        return as_writing(call, manifests) or ("true" if is_tool else call)

    # The whole line, since a pipe or a loop may be what names the files.
    if found := [each for call in calls(line.text) if (each := formatter_of(call, manifests))]:
        yield rewrite(line.text, alone) + "\n(($? < 2))" * any(each.with_plugin for each in found)
    substituted = map(as_writing, possible_calls(line.text, substituted=True))
    yield from (call.text for call in substituted if call)
    for call in calls(line.text):
        started = with_launched(call)[-1]
        if formatter_of(call, manifests) or not (task := line.task(started)):
            continue
        launcher = call.written[: -len(started.written)]
        for part in task.parts or [TaskPart(line.project, task.script)]:
            for text in _writing(Statement(part.text, line.env, part.project), depth - 1):
                script = shlex.quote(f"{part.opening}\n{text}".strip())
                yield " ".join([*launcher, task.shell, script, *task.arguments])


@once_per_project
def _manifests(project: Project) -> str:
    return "\n".join(
        each.text(name) for each in project.upward() for name in filter(each.has, ALL.manifests)
    )


def _all_calls(script: Statement) -> Iterator[ShellCall]:
    for call in script.reached():
        yield call
        if task := script.task(call):
            yield from possible_calls(task.script, substituted=True)
    yield from possible_calls(script.text, substituted=True)


def _lines(script: str) -> list[str]:
    with suppressed(BadInput, because="a script that cannot be read gives no formatter"):
        return statements(script)
    return []
