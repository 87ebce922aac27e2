"""The interpreter, the environment and the managers that a project's commands expect.

Set-up makes them in the sandbox's home with `squad-python`, a script in `programs/`.
"""

import re
import shlex
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from hashlib import sha256
from importlib.resources import files

from squad_fleet.languages.commands import CONFIG_SOURCE, ProjectCommand
from squad_fleet.languages.language import ToolNeeds
from squad_fleet.languages.project import Project
from squad_fleet.languages.python import calls as known
from squad_fleet.languages.python.calls import is_call, launched
from squad_fleet.languages.python.detection import declaring_files
from squad_fleet.languages.python.interpreters import (
    InterpreterChoice,
    choose_interpreter,
    default_interpreter,
)
from squad_fleet.languages.python.offline import split_offline
from squad_fleet.languages.shell import ShellCall, calls, rewrite

_MANAGERS = ("uv", "poetry", "pdm", "pipenv", "hatch", "pipx")
_OTHER_TOOLS = ("tox", "nox", "ruff", "black")
_DOWNLOADS_A_MANAGER = re.compile(
    r"\b(?:curl|wget)\b.*(?:poetry|astral|pdm)|(?:get|install)-poetry"
)
_COMPILES = re.compile(
    r"ext_modules|ext-modules|cythonize|rust_extensions|cffi_modules|\bExtension\("
)
_COMPILING_BACKEND = re.compile(
    r"build-backend.*(?:maturin|mesonpy|scikit_build)|^requires = [^]]*(?:cython|pybind11)",
    re.IGNORECASE | re.MULTILINE,
)
_HERE = """\
unset VIRTUAL_ENV CONDA_PREFIX
[ ! -f "$SQUAD_PYTHON/variables" ] || . "$SQUAD_PYTHON/variables\""""


def with_tools(commands: list[ProjectCommand], needs: ToolNeeds) -> list[ProjectCommand]:
    """Provide Python and its tools, install at set-up only, and test the tree's own code."""
    project = needs.project
    commands = [each for each in commands if not _installs_a_manager(each)]
    python = choose_interpreter(project, _with_pin_of_calls(commands, needs))
    commands = _with_offline_calls(commands, needs, python.minor)
    reached = [call for each in commands for call in needs.reached(each)]
    installing = [each for each in commands if each.kind == "setup"]
    installs = [call for each in installing for call in needs.reached(each) if _installs(call)]
    tools = list(_missing_tools(reached, installs, needs))
    # A script that we cannot read may install as well.
    does_install = bool(installs or (installing and declaring_files(project)))
    is_needed = does_install or tools or _needs_another(python, reached, project)
    is_own = bool(is_needed) and not _uses_what_the_user_has(commands, installs, project)
    has_copies = does_install or _has_copy_in_venv(project)
    if not (is_own or tools or has_copies):
        return [_with_project_environment(each, project) for each in commands]

    steps = [f"use {python.version}"] * is_own + [f"add {shlex.join(tools)}"] * bool(tools)
    source = next((each.source for each in commands if each.source != CONFIG_SOURCE), "")
    first = [ProjectCommand("setup", f"squad-python {step}", "", source) for step in steps]
    commands = [*first, *commands]
    if has_copies and any(each.kind == "test" for each in commands):
        commands = _with_own_code(commands, project, source)
    home = _home_of(installing, python, tools)
    commands = [_in_environment(each, home, commands, project, is_own) for each in commands]
    ours = [n for n, each in enumerate(commands) if each.text.startswith("squad-python")]
    is_seeded = any(_is_bare_pip(call) for call in reached) or any(map(_is_from_ci, commands))
    for index in ours[:1]:
        commands[index] = _with_program(commands[index], python, is_seeded and does_install)
    return commands


def _with_pin_of_calls(commands: Sequence[ProjectCommand], needs: ToolNeeds) -> Mapping[str, str]:
    """Add the version that CI gives to uv, which outranks that of `setup-python`."""
    deciding = [each for each in commands if each.kind != "check"] or commands
    of_uv = (c for each in deciding for c in needs.reached(each) if c.program in ("uv", "uvx"))
    own_words = ((known.split_launcher(call, known.LAUNCHERS) or [call])[0] for call in of_uv)
    asked = [call.option("--python", "-p") for call in own_words]
    asked += [each.env.get("UV_PYTHON") for each in deciding]
    version = next((each for each in asked if each and re.fullmatch(r"3\.[\d.]+", each)), None)
    return {**needs.pins, "python": version} if version else needs.pins


def _with_offline_calls(
    commands: Sequence[ProjectCommand], needs: ToolNeeds, minor: int
) -> list[ProjectCommand]:
    """Put before each command what it would install. The tests' installs get the last word."""
    done: list[ProjectCommand] = []
    for command in commands:
        if command.kind == "setup":
            done.append(command)
            continue
        setup, offline = split_offline(command, _nested(command, needs), needs.project, minor)
        known_already = {(each.folder, each.text) for each in done}
        setup = [each for each in setup if (each.folder, each.text) not in known_already]
        tests = (n for n, each in enumerate(done) if each.kind == "test")
        place = next(tests, len(done)) if command.kind == "check" else len(done)
        done[place:place] = setup
        done.append(offline)
    return done


def _nested(command: ProjectCommand, needs: ToolNeeds) -> list[ShellCall]:
    """List the calls in a command's scripts. tox, nox and Hatch provide for their own."""
    if any(re.search(r"\b(?:tox|nox|hatch)\b", call.line) for call in calls(command.text)):
        return []
    own = {call.written[:2] for call in calls(command.text)}
    return [call for call in _outermost([*needs.reached(command)]) if call.written[:2] not in own]


def _outermost(reached: Sequence[ShellCall]) -> list[ShellCall]:
    """Leave out each call that the one before it launches."""
    pairs = zip(reached, ["", *(call.text for call in reached)], strict=False)
    return [call for call, before in pairs if not before.endswith(f" {call.text}")]


def _installs_a_manager(command: ProjectCommand) -> bool:
    return _is_from_ci(command) and bool(_DOWNLOADS_A_MANAGER.search(command.text))


def _is_from_ci(command: ProjectCommand) -> bool:
    return command.source.startswith(".github/")


def _installs(call: ShellCall) -> bool:
    return is_call(known.INSTALLS, call) or is_call("uv run|hatch (?:run|test)", call)


def _is_bare_pip(call: ShellCall) -> bool:
    return "/" not in call.words[0] and is_call(rf"{known.PIP} install", launched(call))


def _missing_tools(
    reached: Sequence[ShellCall], installs: Sequence[ShellCall], needs: ToolNeeds
) -> Iterator[str]:
    """Yield a requirement for each tool that is called, but that no command installs."""
    called = {"uv" if call.program == "uvx" else call.program for call in _outermost(reached)}
    packages = " ".join(" ".join(call.words[2:]) for call in installs if "install" in call.words)
    has_more = any(is_call(r"(?:uv )?pip\S* install .*-[re]", c) for c in installs)
    for tool in (*_MANAGERS, *_OTHER_TOOLS):
        pin, program = needs.pins.get(tool), needs.project.program(tool)
        is_expected = tool in _MANAGERS or (tool in ("tox", "nox") and not has_more)
        if re.search(rf"(?:^| ){tool}(?![\w.])", packages) or not (
            pin is not None or (tool in called and is_expected)
        ):
            continue
        if version := _version_range(pin or "") or _locked_version(tool, needs.project):
            yield tool + version
        elif not program or program.parent.name == "shims" or tool != "uv":
            yield tool


def _version_range(pin: str) -> str:
    if found := re.fullmatch(r"v?(\d+(?:\.\d+)*)(?:\.[x*])?", pin):
        return f"=={found[1]}" + ".*" * (found[1].count(".") < 2)
    return pin.replace(" ", "") if re.fullmatch(r"[<>=~][<>=~!\d., *]+", pin) else ""


def _locked_version(tool: str, project: Project) -> str:
    if tool == "uv":
        settings = (
            project.text("uv.toml") + project.text("pyproject.toml").partition("[tool.uv]")[2]
        )
        return _version_range(
            "".join(re.findall(r'^required-version = "(.*)"', settings, re.M)[:1])
        )
    # Poetry 2 dropped options and plugins that a project with an older lock file may rely on.
    is_old = tool == "poetry" and project.has("poetry.lock")
    return (
        "<2" if is_old and not re.search(r"Poetry [2-9]", project.text("poetry.lock")[:99]) else ""
    )


def _uses_what_the_user_has(
    commands: Sequence[ProjectCommand], installs: Sequence[ShellCall], project: Project
) -> bool:
    """Tell whether the commands were written for the Python that is on this machine's PATH."""
    if any(each.source == CONFIG_SOURCE and each.kind == "setup" for each in commands):
        default = default_interpreter(project)
        marker = default and f"lib/python3.{default.minor}/EXTERNALLY-MANAGED"
        is_closed = default and marker and (default.path.parent.parent / marker).exists()
        is_active = project.env.get("VIRTUAL_ENV") or project.in_checkout(".venv")
        return bool(is_active or not (is_closed and installs and all(map(_is_bare_pip, installs))))
    is_configured = any(each.source == CONFIG_SOURCE for each in commands)
    is_local = project.in_checkout(".venv") and not any(map(_is_from_ci, commands))
    return not installs and (is_configured or is_local)


def _needs_another(python: InterpreterChoice, reached: Sequence[ShellCall], at: Project) -> bool:
    """Tell whether commands that install nothing need an environment all the same."""
    called = {call.words[0] for call in reached} & {"python", "python3"}
    is_better = python.is_installed and not python.is_default
    return bool(called and python.installed) and (is_better or not all(map(at.program, called)))


def _has_copy_in_venv(project: Project) -> bool:
    """Tell whether the user installed something from the checkout, and not as editable."""
    origins = (project.checkout / project.folder).glob(".venv/lib/*/*/*.dist-info/direct_url.json")
    texts = (origin.read_text(errors="replace") for origin in origins)
    return any(
        project.checkout.as_uri() in t and not re.search(r'"editable": ?true', t) for t in texts
    )


def _with_own_code(
    commands: Sequence[ProjectCommand], project: Project, source: str
) -> list[ProjectCommand]:
    """End set-up by linking installed copies to the tree, and compile each tree's extensions."""
    manifests = project.text("setup.py") + project.text("pyproject.toml")
    compiles = bool(_COMPILES.search(manifests) or _COMPILING_BACKEND.search(manifests))
    link = ProjectCommand("setup", "squad-python link" + " --extensions" * compiles)
    own = [link, *[ProjectCommand("build", "squad-python compile")] * compiles]
    own = [replace(each, folder=project.folder, source=source) for each in own]
    end = max((n + 1 for n, each in enumerate(commands) if each.kind == "setup"), default=0)
    tests = [each for each in commands[:end] if each.kind == "test"]
    return [*(each for each in commands[:end] if each not in tests), *own, *tests, *commands[end:]]


def _home_of(setup: Sequence[ProjectCommand], python: InterpreterChoice, tools: list[str]) -> str:
    """Name a folder for each distinct set-up, so that one job's installs never disturb another."""
    installed = [python.version, tools, *((each.surroundings, each.text) for each in setup)]
    return f"~/.squad/python/{sha256(repr(installed).encode()).hexdigest()[:8]}"


def _with_project_environment(command: ProjectCommand, project: Project) -> ProjectCommand:
    """Have `python3 -m pytest` find the project's `.venv`, whichever set-up made it."""
    is_learned = not _is_from_ci(command) and command.kind in ("build", "test")
    folders = (each.path(".venv/bin") for each in project.upward())
    return command.within(list(folders)) if is_learned and command.source else command


def _in_environment(
    command: ProjectCommand, home: str, all_: Sequence[ProjectCommand], at: Project, is_own: bool
) -> ProjectCommand:
    path = [f"{home}/{folder}" for folder in ("venv/bin", "bin", "tested")]
    env = {"SQUAD_PYTHON": home}
    command = _with_project_environment(command, at).within(path, env)
    if not is_own:
        return command
    env |= {f"{tool}_BIN_DIR": f"{home}/bin" for tool in ("PIPX", "UV_TOOL")}
    env |= {"PIPX_HOME": f"{home}/pipx", "UV_TOOL_DIR": f"{home}/uv", "UV_LINK_MODE": "copy"}
    env["POETRY_VIRTUALENVS_PREFER_ACTIVE_PYTHON"] = "true"
    if any(each.kind == "test" or ".venv" in each.text + each.surroundings for each in all_):
        env |= {"POETRY_VIRTUALENVS_IN_PROJECT": "true", "PIPENV_VENV_IN_PROJECT": "1"}
    else:  # the project's folder is for the environments of its tests
        env |= {"UV_PROJECT_ENVIRONMENT": f"{home}/venv", "TOX_WORK_DIR": f"{home}/tox"}
        env |= {"POETRY_VIRTUALENVS_IN_PROJECT": "false", "POETRY_VIRTUALENVS_PATH": home}
    is_system = "UV_SYSTEM_PYTHON" in command.env
    own = {name: value for name, value in command.env.items() if name != "UV_SYSTEM_PYTHON"}
    text = command.text
    if command.source != CONFIG_SOURCE:
        text = rewrite(text, lambda call: _into_environment(call, is_system))
    return replace(command, text=text, env=env | own, prelude=(_HERE, *command.prelude))


def _into_environment(call: ShellCall, is_system: bool) -> ShellCall:
    """Aim an install at our environment, which stands in for the runner's own Python."""
    inner = launched(call)
    if is_call("uv pip", inner) and (is_system or "--system" in inner.words):
        plain = known.without_options(call.without("--system"), "--python|-p")
        return ShellCall((*plain.written, "--python", '"$(which python)"'))
    return call.without("--user") if is_call(rf"{known.PIP} install", inner) else call


def _with_program(command: ProjectCommand, python: InterpreterChoice, seed: bool) -> ProjectCommand:
    """Have a command first write `squad-python`, with the interpreters that it may use."""
    found = "\n".join(f"3.{each.minor} {each.path}" for each in python.installed)
    texts = {"interpreters": f"{found}\n", **({"seed": ""} if seed else {})}
    for file in (files(__package__) / "programs").iterdir():
        texts[file.name.removesuffix(".txt").removesuffix(".sh")] = file.read_text("utf-8")
    lines = ['mkdir -p "$SQUAD_PYTHON/bin"']
    lines += [f'printf %s {shlex.quote(texts[n])} >"$SQUAD_PYTHON/{n}"' for n in sorted(texts)]
    lines.append('install "$SQUAD_PYTHON/squad-python" "$SQUAD_PYTHON/bin"')
    return replace(command, prelude=(*command.prelude, "\n".join(lines)))
