"""One CI job, read into the commands that we may run in its place."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from string import Template
from typing import Literal, NamedTuple

from squad_fleet.core.errors import BadInput
from squad_fleet.core.escape import one_line
from squad_fleet.core.text import shorten
from squad_fleet.languages.catalog import ALL
from squad_fleet.languages.commands import CommandKind, ProjectCommand, change_folder
from squad_fleet.languages.project import Project
from squad_fleet.languages.shell import calls, in_subshell, statements
from squad_fleet.sandbox.services import ServiceSpec
from squad_fleet.verification.project.programs import (
    Purpose,
    formatter_of,
    is_plain_build,
    is_unknown,
    step_purpose,
)
from squad_fleet.verification.project.purpose import Statement
from squad_fleet.verification.project.services import (
    client_command,
    service_from_action,
    service_from_container,
    services_from_call,
)
from squad_fleet.verification.project.suite import Suite
from squad_fleet.verification.project.workflows.model import CiJob, CiStep, PassedOver

_SANDBOX_VARIABLES = ("PATH", "HOME", "TMPDIR", "GITHUB_WORKSPACE")
_VARIABLE_NAME = re.compile(r"[A-Za-z_]\w*", re.ASCII)
_MAX_COMMANDS = 500
_PUBLISHES = "it publishes or deploys"
_SETS_SHELL_STATE = re.compile(r"(?:export|declare|source|\.|unset|eval|shopt|ulimit|umask) ")
_DEFINES_A_FUNCTION = re.compile(r"function |[\w-]+ *\(\)")
_TOP = r"\$\{?GITHUB_WORKSPACE\}?|\$\(git rev-parse --show-toplevel\)"
_CHANGES_FOLDER = re.compile(r"(?:cd|pushd|popd)(?:\s|$)")
_ASSIGNS = re.compile(r"(?:^|[\s;])\w+=")
_WRITES_FOR_LATER_STEPS = re.compile(r"(?:>>|tee -a) *\"?\$\{?GITHUB_(?:ENV|PATH)\b")
# Silent, since its complaints would be taken for the reason why a later command fails.
_FOR_LATER_STEPS = """GITHUB_ENV=$(mktemp) GITHUB_PATH=$(mktemp)
{{ {}
}} 2>/dev/null
while read -r; do export "$REPLY"; done <"$GITHUB_ENV"
while read -r; do PATH=$REPLY:$PATH; done <"$GITHUB_PATH"
unset GITHUB_ENV GITHUB_PATH"""
_FOR_THE_RUNNER = re.compile(r"\"?\$\{?GITHUB_(?:OUTPUT|STEP_SUMMARY)\b\}?\"?")
_MAY_FAIL = re.compile(r"\|\| *(?:true|:)$")
_FAILS_IF_EDITED = re.compile(
    r"git (?:--no-pager )?diff\b.* --(?:exit-code|quiet)|git status --porcelain"
)
_COMPOUND = re.compile(r"(?:for|while|if|case|\{)\s")
# Actions that only wrap a command, which they take in one of these inputs.
_WRAPPER = re.compile(r"retry|xvfb|headless|codeclimate")
_WRAPPED = ("run", "command", "coveragecommand")
_POLLS = re.compile(r"(?:while|until)\b.*\bsleep\b|.*\bwait-(?:on|for)", re.DOTALL)
# What is left out here is something that the steps after it may count on.
_PROVIDING_ACTION = re.compile(r"/(?:setup-(?!qemu|buildx)|download-artifact)|[-/]setup$")
_PROVIDING_STEP = re.compile(r"install|build|download|set.?up|compile", re.IGNORECASE)
_PROVIDING_LINE = re.compile(
    r"docker.* (?:run|up)\b|sudo .*\b(?:npm|yarn|pip3?|gem|make) .*install"
)


class _StepPassedOver(Exception):
    """A step must not run. The message says why."""


class LearnedJob(NamedTuple):
    """One row of a job, and what we may run of it."""

    job: CiJob
    suite: Suite
    passed_over: list[PassedOver]
    has_gap: bool
    """Whether its commands may count on a tool, an artifact or a step that is left out."""
    missing_servers: list[str]
    """The names of its service containers that we cannot start."""
    exported: tuple[str, ...]
    """The lines that write to `$GITHUB_ENV` and `$GITHUB_PATH`, as a prelude."""

    @property
    def is_whole(self) -> bool:
        """Whether we can give its tests all that CI gives them."""
        return not (self.has_gap or self.missing_servers)


def read_job(job: CiJob, project: Project, tests_by_name: bool = False) -> LearnedJob:
    """Sort a job's steps into commands, and say which steps are left out.

    With `tests_by_name`, an unknown program runs tests if the name of its step says so.
    """
    reader, missing = _JobReader(project.at(""), tests_by_name), []
    for each in job.services:
        ports = () if job.container else each.ports
        service = service_from_container(each.name, each.image, each.env, ports, each.options)
        reader.add(service)
        if not service:
            missing.append(each.name)
            reason = f"its service `{each.name}` is no server that squad starts"
            reader.passed_over.append(PassedOver(job.source.partition(" (")[0], reason))
    for step in job.steps:
        reader.read(step)
    services = tuple(dict.fromkeys(reader.services))
    suite = Suite(job.source, tuple(reader.commands), "", "", services, reader.pins, from_ci=True)
    return LearnedJob(job, suite, reader.passed_over, reader.has_gap, missing, reader.exported)


def usable_variables(env: Mapping[str, str]) -> dict[str, str]:
    """Keep the variables that a shell can set, and that are not the sandbox's own."""
    names = filter(_VARIABLE_NAME.fullmatch, env)
    return {name: env[name] for name in names if name not in _SANDBOX_VARIABLES}


@dataclass
class _Shell:
    """The state of one step's shell."""

    step: CiStep
    place: str | None
    """Its folder, or None if that is no known folder of the repository."""
    previous: str | None = None
    pushed: tuple[str | None, ...] = ()
    prelude: tuple[str, ...] = ()
    functions: str = ""

    def command(self, kind: CommandKind, text: str, before: tuple[str, ...] = ()) -> ProjectCommand:
        env, prelude = usable_variables(self.step.env), (*before, *self.prelude)
        return ProjectCommand(kind, text, self.folder, self.step.source, env, prelude=prelude)

    def for_another_step(self, text: str) -> str:
        """Wrap a line in a subshell that has this step's variables and folder."""
        return f"({change_folder('')}\n{self.command('build', text).surroundings}\n{text}\n)"

    @property
    def folder(self) -> str:
        return self.place or ""


@dataclass
class _JobReader:
    project: Project
    tests_by_name: bool
    commands: list[ProjectCommand] = field(default_factory=list)
    services: list[ServiceSpec] = field(default_factory=list)
    pins: dict[str, str] = field(default_factory=dict)
    passed_over: list[PassedOver] = field(default_factory=list)
    has_gap: bool = False
    exported: tuple[str, ...] = ()
    _background: tuple[str, ...] = ()
    _needing_root: set[str] = field(default_factory=set)
    _fixers: list[ProjectCommand] = field(default_factory=list)
    """The lines that format files. They become checks if a later one fails for any edit."""

    def add(self, *services: ServiceSpec | None) -> None:
        self.services += filter(None, services)

    def read(self, step: CiStep) -> None:
        kept, state = len(self.commands), (self.exported, self._background)
        try:
            if step.skipped:
                raise _StepPassedOver(step.skipped)
            if step.run and step_purpose(step.name) == "publish":
                raise _StepPassedOver(_PUBLISHES)
            script = _FOR_THE_RUNNER.sub("/dev/null", step.run or self._stand_in(step))
            self._read_script(script, _Shell(step, step.folder))
            self._go_by_name(step, self.commands[kept:])
            self._drop_if_unclear(step, kept)
        except (_StepPassedOver, BadInput) as reason:
            del self.commands[kept:]
            self.exported, self._background = state
            self._note_gap(_PROVIDING_STEP.search(step.name))
            self.passed_over.append(PassedOver(step.source, str(reason)))

    def _go_by_name(self, step: CiStep, found: list[ProjectCommand]) -> None:
        """Take the unknown program that ends a step such as "Lint" for what the name says."""
        if not found or any(each.kind in ("test", "check") for each in found):
            return
        last, named = found[-1], step_purpose(step.name)
        if last.kind != "build" or not any(map(is_unknown, calls(last.text))):
            return
        if named == "check":
            self.commands[-1:] = [] if step.optional else [replace(last, kind="check")]
        elif named == "test" and self.tests_by_name:
            before = (*self.exported, *self._background)
            prelude = (*before, *(line for line in last.prelude if line not in before))
            self.commands[-1] = replace(last, kind="test", prelude=prelude)

    def _drop_if_unclear(self, step: CiStep, first: int) -> None:
        """Run a step without root or its secret only if it plainly serves the tests."""
        found = self.commands[first:]
        if not found or any(map(_plainly_serves, found)):
            return
        if step.lacks_secret:
            raise _StepPassedOver("it needs a secret")
        if step.source in self._needing_root:
            del self.commands[first:]

    def _stand_in(self, step: CiStep) -> str:
        """Note the tool or the server that an action provides, and return what else it runs."""
        if action := ALL.setup_actions.get(step.uses):
            if action.tool in self.pins and self._has_tests():
                return ""  # another version, for what follows the tests
            if action.tool:
                self.pins.setdefault(action.tool, "")
            given = {"@": step.reference, **step.inputs}
            for name in filter(given.get, action.version_inputs):
                self.pins[action.tool + "-file" * name.endswith("file")] = given[name]
            others = action.other_inputs.items()
            self.pins |= {tool: step.inputs[name] for name, tool in others if step.inputs.get(name)}
            return action.script(step.inputs)
        if _WRAPPER.search(step.uses):
            return next(filter(None, map(step.inputs.get, _WRAPPED)), "")
        self.add(service := service_from_action(step.uses, step.inputs))
        self._note_gap(not service and _PROVIDING_ACTION.search(step.uses))
        return ""

    def _read_script(self, script: str, shell: _Shell) -> None:
        lines = statements(script)
        if sum(map(len, [self.commands, self.exported, self._background, lines])) > _MAX_COMMANDS:
            raise _StepPassedOver(f"its job has more than {_MAX_COMMANDS} commands")
        for text in lines:
            if (inner := in_subshell(text)) is not None:
                self._read_script(inner, replace(shell))
            elif _DEFINES_A_FUNCTION.match(text):
                shell.functions += f"{text}\n"
                shell.prelude += (text,)
            elif _CHANGES_FOLDER.match(text):
                self._change_folder(text, shell)
            elif not self._starts_a_service(text, shell.folder):
                self._read_line(text, shell)

    def _read_line(self, text: str, shell: _Shell) -> None:
        client, step = client_command(text), shell.step
        here = self.project.at(shell.folder)
        purpose = Statement(shell.functions + (client or text), step.env, here).purpose()
        if purpose == "publish":
            raise _StepPassedOver(_PUBLISHES)
        if purpose == "root":
            self._note_gap(_PROVIDING_LINE.match(text))
            self._needing_root.add(step.source)
            needs = "Docker" if text.startswith("docker") else "root"
            self._pass_over(step, f"`{shorten(one_line(text), 60)}` needs {needs}")
        elif shell.place is not None:
            self._keep_line(client or text, "build" if client else purpose, shell)

    def _keep_line(
        self, text: str, purpose: CommandKind | Literal["ignored"], shell: _Shell
    ) -> None:
        step = shell.step
        if purpose == "ignored" and not step.optional:
            self._follow_fixers(shell.command("check", text, self.exported))
        if _WRITES_FOR_LATER_STEPS.search(text) and purpose in ("ignored", "build"):
            self.exported += (_FOR_LATER_STEPS.format(shell.for_another_step(text)),)
        elif _sets_shell_state(text, purpose):
            shell.prelude += (f"{change_folder(shell.folder)}\n{text}",)
        elif text.endswith("&"):
            self._background += (f"{shell.for_another_step(text[:-1])} &",)
        elif text.startswith("sleep ") or (purpose == "build" and _POLLS.match(text)):
            # Only a server from `&` needs waiting for, and it starts with each test command.
            self._background += (shell.for_another_step(text),) * bool(self._background)
        elif purpose == "test" and (step.optional or _MAY_FAIL.search(text)) and self._has_tests():
            self._pass_over(step, "CI lets these further tests fail")
        elif purpose != "ignored" and not (purpose == "check" and step.optional):
            text = f"set -e; {text}" if _COMPOUND.match(text) else text
            before = (*self.exported, *self._background * (purpose == "test"))
            self.commands.append(shell.command(purpose, text, before))

    def _follow_fixers(self, line: ProjectCommand) -> None:
        reached = Statement(line.text, line.env, self.project.at(line.folder)).reached()
        self._fixers += [line] * any(map(formatter_of, reached))
        if _FAILS_IF_EDITED.search(line.text):
            self.commands += [
                replace(each, text=f"{each.text} && git diff --exit-code") for each in self._fixers
            ]
            self._fixers = []

    def _pass_over(self, step: CiStep, reason: str) -> None:
        self.passed_over.append(PassedOver(step.source, reason))

    def _note_gap(self, is_gap: object) -> None:
        self.has_gap |= bool(is_gap) and not self._has_tests()

    def _has_tests(self) -> bool:
        return any(each.kind == "test" for each in self.commands)

    def _starts_a_service(self, text: str, folder: str) -> bool:
        files = self.project.files
        started = [s for call in calls(text) for s in services_from_call(call.words, files, folder)]
        self.add(*started)
        return bool(started)

    def _change_folder(self, text: str, shell: _Shell) -> None:
        """Follow `cd`. What runs outside the repository is left out, until the script returns."""
        words = (word for call in calls(text)[:1] for word in call.words[1:])
        target = next((word for word in words if word not in ("--", "-P", "-L")), "~")
        shell.pushed += (shell.place,) * text.startswith("pushd")
        if text.startswith("popd"):
            place, shell.pushed = (shell.place, *shell.pushed)[-1], shell.pushed[:-1]
        elif target == "-":
            place = shell.previous
        elif (place := self._folder_named(target, shell)) is None:
            reason = f"`{shorten(target, 60)}` is no known folder of the repository"
            self._pass_over(shell.step, reason)
        shell.place, shell.previous = place, shell.place

    def _folder_named(self, target: str, shell: _Shell) -> str | None:
        top = rf"^(?:{_TOP}|{re.escape(str(self.project.checkout))})(?:/|$)"
        below, is_absolute = re.subn(top, "", Template(target).safe_substitute(shell.step.env))
        start = "" if is_absolute else shell.place
        if start is None or re.search(r"^[/~]|[$`*]", below):
            return None
        folder = self.project.at(start).path(below)
        return None if folder.partition("/")[0] == ".." else folder


def _plainly_serves(command: ProjectCommand) -> bool:
    is_build = any(map(is_plain_build, calls(command.text))) or client_command(command.text)
    return command.kind != "build" or bool(is_build)


def _sets_shell_state(text: str, purpose: Purpose) -> bool:
    programs = {call.program for call in calls(text)}
    if "exit" in programs:  # it would end every later command before it began
        return False
    if _SETS_SHELL_STATE.match(text):
        return purpose not in ("setup", "test")
    only_loads = purpose == "build" and programs - {"test"} in ({"source"}, {"."})
    return only_loads or (purpose == "ignored" and bool(_ASSIGNS.search(text)))
