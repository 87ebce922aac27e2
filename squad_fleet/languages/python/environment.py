"""The folder in the sandbox's home that holds one set-up's Python and tools.

`squad-python`, a script in `programs/`, fills it.
"""

import shlex
from collections.abc import Sequence
from dataclasses import dataclass, replace
from hashlib import sha256
from importlib.resources import files

from squad_fleet.languages.commands import CONFIG_SOURCE, ProjectCommand
from squad_fleet.languages.project import Project
from squad_fleet.languages.python.calls import PIP, launched, without_options
from squad_fleet.languages.python.interpreters import InterpreterChoice
from squad_fleet.languages.shell import ShellCall, rewrite

PROGRAM = "squad-python"
_ACTIVATE = """unset VIRTUAL_ENV CONDA_PREFIX
[ ! -f "$SQUAD_PYTHON/variables" ] || . "$SQUAD_PYTHON"/variables"""


@dataclass(frozen=True)
class PythonEnvironment:
    """What `squad-python` provides for the commands of one suite."""

    python: InterpreterChoice
    is_own: bool
    """Whether a virtual environment of ours stands in for the machine's Python."""
    has_pip: bool

    def around(self, commands: Sequence[ProjectCommand]) -> list[ProjectCommand]:
        """Have the commands use it, unless none of them makes it."""
        first = next((each for each in commands if each.text.startswith(PROGRAM)), None)
        if first is None:
            return list(commands)
        # One for each distinct set-up, so that a job's installs never disturb another's.
        setup = [(each.surroundings, each.text) for each in commands if each.kind == "setup"]
        home = f"~/.squad/python/{sha256(repr(setup).encode()).hexdigest()[:8]}"
        # Checks that join a set-up which is already there keep its folder.
        home = next(filter(None, (each.env.get("SQUAD_PYTHON") for each in commands)), home)
        env, folders = {"SQUAD_PYTHON": home}, ["bin"]
        commands = [self._with_program(each) if each is first else each for each in commands]
        if self.is_own:
            # `tested` gives the roles the `pytest` of an environment such as tox's.
            env, folders = env | _variables(home, commands), ["venv/bin", "bin", "tested"]
            commands = [_activated(each) for each in commands]
        return [each.within([f"{home}/{folder}" for folder in folders], env) for each in commands]

    def _with_program(self, command: ProjectCommand) -> ProjectCommand:
        """Have a command first write the program, with the interpreters that it may use."""
        found = "".join(f"3.{each.minor} {each.path}\n" for each in self.python.installed)
        texts = {"interpreters": found} | ({"seed": ""} if self.has_pip else {})
        for file in (files(__package__) / "programs").iterdir():
            texts[file.name.removesuffix(".txt")] = file.read_text("utf-8")
        lines = ['mkdir -p "$SQUAD_PYTHON/bin"']
        lines += [f'printf %s {shlex.quote(texts[n])} >"$SQUAD_PYTHON/{n}"' for n in sorted(texts)]
        lines.append(f'install "$SQUAD_PYTHON/{PROGRAM}.sh" "$SQUAD_PYTHON/bin/{PROGRAM}"')
        return replace(command, prelude=(*command.prelude, "\n".join(lines)))


def is_from_ci(command: ProjectCommand) -> bool:
    """Tell whether a command was written for GitHub's runner."""
    return command.source.startswith(".github/")


def with_venv(command: ProjectCommand, project: Project) -> ProjectCommand:
    """Have `python3 -m pytest` find the project's `.venv`, whichever set-up made it."""
    if is_from_ci(command) or command.kind == "setup":
        return command
    return command.within([each.path(".venv/bin") for each in project.upward()])


def _variables(home: str, commands: Sequence[ProjectCommand]) -> dict[str, str]:
    env = {f"{tool}_BIN_DIR": f"{home}/bin" for tool in ("PIPX", "UV_TOOL")}
    env |= {"PIPX_HOME": f"{home}/pipx", "UV_TOOL_DIR": f"{home}/uv", "UV_LINK_MODE": "copy"}
    env["POETRY_VIRTUALENVS_PREFER_ACTIVE_PYTHON"] = "true"
    checks = [each for each in commands if each.kind == "check"]
    names_venv = any(".venv" in each.text + each.surroundings for each in checks)
    if not checks or names_venv or any(each.kind == "test" for each in commands):
        return env | {"POETRY_VIRTUALENVS_IN_PROJECT": "true", "PIPENV_VENV_IN_PROJECT": "1"}
    # The project's folder is for the environments of its tests.
    env |= {"UV_PROJECT_ENVIRONMENT": f"{home}/project", "TOX_WORK_DIR": f"{home}/tox"}
    return env | {"POETRY_VIRTUALENVS_IN_PROJECT": "false", "POETRY_VIRTUALENVS_PATH": home}


def _activated(command: ProjectCommand) -> ProjectCommand:
    """Aim a command's installs at our environment, rather than at the system's or the user's."""
    env = {name: value for name, value in command.env.items() if name != "UV_SYSTEM_PYTHON"}

    def aimed(call: ShellCall) -> ShellCall:
        inner = launched(call)
        if inner.begins_with("uv pip") and (env != command.env or "--system" in inner.words):
            plain = without_options(call.without("--system"), "--python|-p")
            return ShellCall((*plain.written, "--python", '"$(which python)"'))
        return call.without("--user") if inner.begins_with(rf"{PIP} install") else call

    text = command.text if command.source == CONFIG_SOURCE else rewrite(command.text, aimed)
    return replace(command, text=text, env=env, prelude=(_ACTIVATE, *command.prelude))
