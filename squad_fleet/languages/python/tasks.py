"""The project's own tasks: tox environments, nox sessions and the scripts of its managers."""

import re
import shlex
from collections.abc import Mapping, Sequence
from typing import Any, Literal

from squad_fleet.languages.language import ProjectTask
from squad_fleet.languages.project import Project, manifest_or_empty, table
from squad_fleet.languages.python.calls import CHECKS, TESTS, launched
from squad_fleet.languages.python.nox import chosen_sessions
from squad_fleet.languages.python.tox import ToxConfig, names_interpreter
from squad_fleet.languages.shell import ShellCall, calls

HATCH_RUN = r"hatch(?: (?:-e|--env) \S+| -\S+)* run(?: [+-]\S+)*"
_SCRIPT_TABLES = {
    r"pdm run(?: -p \S+| -\S+)*": ("pyproject.toml", "tool", "pdm", "scripts"),
    r"rye run": ("pyproject.toml", "tool", "rye", "scripts"),
    r"pipenv run": ("Pipfile", "scripts"),
    r"pixi run(?: (?:-e|--environment) \S+| -\S+)*": ("pixi.toml", "tasks"),
}
_TASK_TABLES = {
    "poe": ("pyproject.toml", "tool", "poe", "tasks"),
    "task": ("pyproject.toml", "tool", "taskipy", "tasks"),
    "pdm": ("pyproject.toml", "tool", "pdm", "scripts"),
}
_TOX_KEEPS_GOING = "TOX_OVERRIDE=testenv.ignore_errors=true {}"
_NOT_TESTS = re.compile(r"\b(?:docs?|doctests?|bench\w*|release|publish|report|package|build)\b")


def task(call: ShellCall, env: Mapping[str, str], project: Project) -> ProjectTask | None:
    """Find what a call of tox, nox, Hatch or another runner of scripts starts."""
    if call.program == "tox":
        config = ToxConfig(project)
        names = config.named(call, env) or config.listed(call, env)
        found = _combined({name: config.script(name) for name in names})
        keep_going = _TOX_KEEPS_GOING * (len(calls(found.script)) > 1)
        return found._replace(keep_going=keep_going, shell=_among("${TOX_WORK_DIR:-.tox}", names))
    if call.program == "nox":
        sessions = chosen_sessions(call, env, project)
        version = (call.option("--force-python") or "").replace(".", "-")
        folders = [folder for name in sessions for folder in (name, f"{name}-{version}")]
        return _combined(sessions)._replace(shell=_among(".nox", folders))
    if parts := call.split(HATCH_RUN):
        environment, started = hatch_environment(*parts, env)
        scripts = table(hatch_environments(project), "default", "scripts")
        scripts = scripts | table(hatch_environments(project), environment, "scripts")
        shell = f"{parts[0].text} {shlex.quote(f'{environment}:bash')} -c"
        return _script_or_program(started, scripts)._replace(shell=shell)
    for launcher, place in _SCRIPT_TABLES.items():
        if parts := call.split(launcher):
            found = _script_or_program(parts[1], _table_in(project, *place))
            return found._replace(shell=f"{parts[0].text} bash -c")
    if call.program in _TASK_TABLES and len(call.words) > 1:
        scripts = _table_in(project, *_TASK_TABLES[call.program])
        return _script_or_program(call.after(1), scripts) if call.words[1] in scripts else None
    return None


def kind_of(name: str, script: str) -> Literal["test", "check", ""]:
    """Tell whether a tox environment or a nox session tests or checks."""
    started = [launched(call) for call in calls(script)]
    if _NOT_TESTS.search(name.replace("_", " ")):
        return ""
    if any(call.begins_with(TESTS) or re.match(r"\S*tests?\b", call.program) for call in started):
        return "test"
    if any(call.begins_with(CHECKS) for call in started):
        return "check"
    is_named = names_interpreter(name) or re.match(r"(?:py|unit|tests?)(?:\b|_)", name)
    return "test" if is_named else ""


def hatch_environments(project: Project) -> dict[str, Any]:
    """Read the settings of each of Hatch's environments."""
    own = _table_in(project, "hatch.toml", "envs")
    return _table_in(project, "pyproject.toml", "tool", "hatch", "envs") | own


def hatch_environment(
    launcher: ShellCall, started: ShellCall, env: Mapping[str, str]
) -> tuple[str, ShellCall]:
    """Split what follows `hatch run` into the environment and the call."""
    environment, _, program = started.words[0].rpartition(":")
    environment = environment or launcher.option("-e", "--env") or env.get("HATCH_ENV", "default")
    return environment, ShellCall((shlex.quote(program), *started.written[1:]))


def _among(folder: str, environments: Sequence[str]) -> str:
    """Build the words that run a script with the programs of some environments in `folder`."""
    path = "".join(f'"{folder}"/{shlex.quote(name)}/bin:' for name in environments)
    return f'env PATH={path}"$PATH" bash -c'


def _combined(scripts: Mapping[str, str]) -> ProjectTask:
    """Join several environments into one task: their tests if they have any, or their checks."""
    for kind, name in (("test", "test"), ("check", "lint")):
        if own := [script for each, script in scripts.items() if kind_of(each, script) == kind]:
            return ProjectTask(name, "\n".join(dict.fromkeys(own)))
    return ProjectTask(" ".join(scripts), "\n".join(scripts.values()))


def _script_or_program(call: ShellCall, scripts: Mapping[str, Any]) -> ProjectTask:
    name = call.words[0]
    return ProjectTask(name, _script(name, scripts, 4) if name in scripts else call.text)


def _script(name: str, scripts: Mapping[str, Any], depth: int) -> str:
    """Write a script as shell, with the other scripts that it names in their place."""
    value = scripts[name]
    if isinstance(value, dict):
        is_one = isinstance(value.get("cmd"), list)
        keys = ("cmd", "shell", "composite", "sequence", "chain", "ref")
        value = next(filter(None, map(value.get, keys)), "")
        value = shlex.join(map(str, value)) if is_one else value
    lines = []
    for step in value if isinstance(value, list) else [value]:
        line = re.sub(r"\{args:?([^{}]*)\}", r"\1", str(table(step).get("cmd", step))).lstrip("- ")
        first = line.partition(" ")[0]
        is_script = depth and first != name and first in scripts
        lines.append(_script(first, scripts, depth - 1) if is_script else line)
    return "\n".join(lines)


def _table_in(project: Project, file: str, *keys: str) -> dict[str, Any]:
    return table(manifest_or_empty(project.files, project.path(file)), *keys)
