"""One CI job, read into the commands that we may run in its place."""

import re
from dataclasses import dataclass, field, replace

from squad_fleet.core.errors import BadInput
from squad_fleet.core.escape import one_line
from squad_fleet.core.text import shorten
from squad_fleet.languages.catalog import ALL
from squad_fleet.languages.commands import ProjectCommand, change_folder
from squad_fleet.languages.project import Project
from squad_fleet.languages.shell import calls, statements
from squad_fleet.sandbox.services import ServiceSpec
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
_SETS_SHELL_STATE = re.compile(r"(?:export|source|\.|unset|eval|shopt|function) |\w+ *\(\)")
_ASSIGNS = re.compile(r"(?:^|[\s;])\w+=")
_WRITES_FOR_LATER_STEPS = re.compile(r">> *\"?\$\{?GITHUB_(?:ENV|PATH)\b")
_FOR_LATER_STEPS = """GITHUB_ENV=$(mktemp) GITHUB_PATH=$(mktemp)
{}
while read -r; do export "$REPLY"; done <"$GITHUB_ENV"
while read -r; do PATH=$REPLY:$PATH; done <"$GITHUB_PATH"
unset GITHUB_ENV GITHUB_PATH"""
_FOR_THE_RUNNER = re.compile(r"\"?\$\{?GITHUB_(?:OUTPUT|STEP_SUMMARY)\b\}?\"?")
_MAY_FAIL = re.compile(r"\|\| *(?:true|:)$")
_COMPOUND = re.compile(r"(?:for|while|if|case|\{)\s")
# Actions that only wrap a command, which they take in one of these inputs.
_WRAPPER = re.compile(r"retry|xvfb|headless|codeclimate")
_WRAPPED = ("run", "command", "coverageCommand")


class _StepPassedOver(Exception):
    """A step must not run. The message says why."""


def read_job(job: CiJob, project: Project) -> tuple[Suite, list[PassedOver]]:
    """Sort a job's steps into commands, and say which steps are left out."""
    reader = _JobReader(project.at(""))
    for each in job.services:
        ports = () if job.container else each.ports
        reader.add(service_from_container(each.name, each.image, each.env, ports, each.options))
    for step in job.steps:
        reader.read(step)
    services = tuple(dict.fromkeys(reader.services))
    suite = Suite(job.source, tuple(reader.commands), "", "", services, reader.pins, from_ci=True)
    return suite, reader.passed_over


@dataclass
class _Shell:
    """The state of one step's shell."""

    step: CiStep
    folder: str
    previous: str = ""
    prelude: tuple[str, ...] = ()


@dataclass
class _JobReader:
    project: Project
    commands: list[ProjectCommand] = field(default_factory=list)
    services: list[ServiceSpec] = field(default_factory=list)
    pins: dict[str, str] = field(default_factory=dict)
    passed_over: list[PassedOver] = field(default_factory=list)
    _exported: tuple[str, ...] = ()
    _background: tuple[str, ...] = ()

    def add(self, *services: ServiceSpec | None) -> None:
        self.services += filter(None, services)

    def read(self, step: CiStep) -> None:
        kept = len(self.commands)
        try:
            if step.skipped:
                raise _StepPassedOver(step.skipped)
            script = _FOR_THE_RUNNER.sub("/dev/null", step.run or self._stand_in(step))
            self._read_script(script, _Shell(step, step.folder))
        except (_StepPassedOver, BadInput) as reason:
            del self.commands[kept:]
            self.passed_over.append(PassedOver(step.source, str(reason)))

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
        self.add(service_from_action(step.uses, step.inputs))
        return ""

    def _read_script(self, script: str, shell: _Shell) -> None:
        for text in statements(script):
            here = f"{change_folder(shell.folder)}\n"
            if re.fullmatch(r"\((?!\().*\)", text, re.DOTALL):
                self._read_script(text[1:-1], replace(shell))
            elif re.match(r"(?:cd|pushd|popd)\b", text):
                shell.folder, shell.previous = self._destination(text, shell), shell.folder
            elif self._starts_a_service(text, shell.folder):
                continue
            elif _WRITES_FOR_LATER_STEPS.search(text) and self._is_idle(text, shell):
                self._exported += (*shell.prelude, here + _FOR_LATER_STEPS.format(text))
            elif _SETS_SHELL_STATE.match(text) or self._only_assigns(text, shell):
                shell.prelude += (here + text,)
            else:
                self._read_command(text, shell)

    def _read_command(self, text: str, shell: _Shell) -> None:
        client, step = client_command(text), shell.step
        purpose = "build" if client else self._statement(text, shell).purpose()
        if purpose == "publish":
            raise _StepPassedOver("it publishes or deploys")
        if purpose == "root":
            line = shorten(one_line(text), 60)
            self.passed_over.append(PassedOver(step.source, f"`{line}` needs root"))
        elif text.endswith("&"):
            self._background += (f"{change_folder(shell.folder)}\n{text}",)
        elif purpose == "test" and _MAY_FAIL.search(text) and self._has_tests():
            self.passed_over.append(PassedOver(step.source, "CI lets these further tests fail"))
        elif purpose != "ignored" and not (purpose == "check" and step.optional):
            text = client or (f"set -e; {text}" if _COMPOUND.match(text) else text)
            prelude = (*self._exported, *shell.prelude, *self._background * (purpose == "test"))
            command = ProjectCommand(purpose, text, shell.folder, step.source, _variables(step))
            self.commands.append(replace(command, prelude=prelude))

    def _has_tests(self) -> bool:
        return any(each.kind == "test" for each in self.commands)

    def _statement(self, text: str, shell: _Shell) -> Statement:
        return Statement(text, shell.step.env, self.project.at(shell.folder))

    def _is_idle(self, text: str, shell: _Shell) -> bool:
        return self._statement(text, shell).purpose() in ("ignored", "build")

    def _only_assigns(self, text: str, shell: _Shell) -> bool:
        return bool(_ASSIGNS.search(text)) and self._statement(text, shell).purpose() == "ignored"

    def _starts_a_service(self, text: str, folder: str) -> bool:
        files = self.project.files
        started = [s for call in calls(text) for s in services_from_call(call.words, files, folder)]
        self.add(*started)
        return bool(started)

    def _destination(self, text: str, shell: _Shell) -> str:
        target = (*calls(text)[0].words, "-")[1]
        if target == "-":
            return shell.previous
        top = rf"^(?:\$\{{?GITHUB_WORKSPACE\}}?|{re.escape(str(self.project.checkout))})(?:/|$)"
        below, is_absolute = re.subn(top, "", target)
        folder = self.project.at("" if is_absolute else shell.folder).path(below)
        if re.search(r"^[/~]|^\.\.(?:/|$)|[$`*]", folder):
            raise _StepPassedOver(f"`{shorten(target, 60)}` is no known folder of the repository")
        return folder


def _variables(step: CiStep) -> dict[str, str]:
    names = (name for name in step.env if _VARIABLE_NAME.fullmatch(name))
    return {name: step.env[name] for name in names if name not in _SANDBOX_VARIABLES}
