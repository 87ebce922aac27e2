"""What a line of a CI script is for, going by its programs, the tasks behind them and its names."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import PurePosixPath
from string import Template
from typing import Literal

from squad_fleet.core.errors import BadInput
from squad_fleet.core.log import suppressed
from squad_fleet.languages.catalog import LANGUAGES
from squad_fleet.languages.language import ProjectTask, TaskPart
from squad_fleet.languages.project import Project, once_per_project
from squad_fleet.languages.shell import ShellCall, possible_calls, rewrite, statements
from squad_fleet.verification.project.programs import (
    Purpose,
    formatter_of,
    guessed_purpose,
    is_ignored_tool,
    is_sudo,
    is_test_runner,
    known_purpose,
    named_purpose,
    with_launched,
    wrapped,
)

_Found = Purpose | Literal["sudo"]
"""`sudo` is `root` that is sure to be asked for, so that tests beside it cannot run either."""

_MAX_TASKS = 60
_MAX_ALIASES = 4
_STRONGEST_FIRST: tuple[_Found, ...] = ("publish", "sudo", "test", "root", "setup", "check")
_WRITES_A_FILE = re.compile(
    r"(?:(?<![0-9&=>-])>>?|\btee(?: -a)? ) *(?![&> -]|/dev/|\"?\$\{?GITHUB_)"
)
_FIRST_ARGUMENT = re.compile(r"\$(?:1|\{1(?::?[-?][^{}]*)?\})")
_ALIAS = re.compile(r"(?:npm|pnpm|yarn|bun)(?: run)? [\w:.-]+")
_MEASURES_COVERAGE = re.compile(r"nyc|c8|coverage|python[\d.]*")
_ONLY_REPORTS = re.compile(r"-v+|-q|--(?:verbose|ci|colou?r|cov\w*|junit|reporter)(?:[-=.].*)?")


@dataclass(frozen=True)
class Statement:
    """Some shell text, with the variables and the folder in which it runs."""

    text: str
    env: Mapping[str, str]
    project: Project

    def purpose(self) -> Purpose:
        """Tell what it is for. Whatever we do not know is a build, which has no network."""
        return _purpose(self.project, self.text, tuple(self.env.items()))

    def reached(self, seen: set[str] | None = None) -> Iterator[ShellCall]:
        """Yield every call that it makes, also behind launchers and in the project's tasks."""
        seen = set() if seen is None else seen
        for call in possible_calls(self._script):
            yield from (started := with_launched(call))
            if task := self.task(started[-1]):
                yield from self._inside(task, seen).reached(seen)

    def tests_run(self, depth: int = _MAX_ALIASES) -> str:
        """Spell it so that commands come out equal if they differ only in how they report."""
        depth *= len(possible_calls(self._script)) <= _MAX_ALIASES

        def plain(call: ShellCall) -> str:
            if _MEASURES_COVERAGE.fullmatch(call.program):
                call = with_launched(call)[-1]
            if depth and _ALIAS.fullmatch(call.line) and (task := self.task(call)) and task.script:
                return replace(self, text=task.script).tests_run(depth - 1)
            return " ".join(word for word in call.words if not _ONLY_REPORTS.fullmatch(word))

        return rewrite(self._script, plain)

    def task(self, call: ShellCall) -> ProjectTask | None:
        """Find the project's own task or script that one of its calls starts."""
        return _task(self.project, call, tuple(self.env.items()))

    @cached_property
    def _script(self) -> str:
        return Template(self.text).safe_substitute(self.env)

    def _purposes(self, seen: set[str], is_task: bool = True) -> set[_Found]:
        found: set[_Found] = set()
        for call in possible_calls(self._script):
            purpose = self._purpose_of(with_launched(call)[-1], seen)
            may_be_skipped = is_task and purpose == "sudo" and not self._always_runs(call)
            found.add("root" if may_be_skipped else purpose)
        for call in possible_calls(self._script, substituted=True):
            purpose = self._purpose_of(with_launched(call)[-1], seen)
            if (
                purpose == "publish"
                or (purpose == "sudo" and not is_task)
                or (purpose == "check" and formatter_of(call))
            ):
                found.add(purpose)
        return found

    def _always_runs(self, call: ShellCall) -> bool:
        with suppressed(BadInput, because="nothing is sure of a script that cannot be read"):
            lines = statements(self._script)
            return any(line.startswith(call.written[0]) and "||" not in line for line in lines)
        return False

    def _purpose_of(self, call: ShellCall, seen: set[str]) -> _Found:
        if is_sudo(call):
            return "publish" if guessed_purpose(call) == "publish" else "sudo"
        known = known_purpose(call)
        if known and not (known == "ignored" and self.project.has(_path(call.words[0]))):
            return known
        if task := self.task(call):
            inside = self._inside(task, seen)._purposes(seen)
            # A check may be made of nothing but `grep` or `git diff`.
            if inside == {"ignored"} and named_purpose(task.name) == "check":
                reached = self._inside(task, set()).reached()
                return "ignored" if any(map(is_ignored_tool, reached)) else "check"
            if judged := _task_purpose(task, inside):
                return judged
        if is_test_runner(call):
            return "test"
        if any(each.line.startswith("sudo ") for each in wrapped(call)):
            return "sudo"
        return "build" if task else guessed_purpose(call)

    def _inside(self, task: ProjectTask, seen: set[str]) -> "Statement":
        """Go into a task, unless it calls itself or too many were read."""
        is_new = task.script not in seen and len(seen) < _MAX_TASKS
        seen.add(task.script)
        return replace(self, text=task.script if is_new else "")


@once_per_project
def _purpose(project: Project, text: str, env: tuple[tuple[str, str], ...]) -> Purpose:
    found = Statement(text, dict(env), project)._purposes(set(), is_task=False)
    otherwise: Purpose = "build" if "build" in found or _WRITES_A_FILE.search(text) else "ignored"
    strongest = next((purpose for purpose in _STRONGEST_FIRST if purpose in found), otherwise)
    return "root" if strongest == "sudo" else strongest


@once_per_project
def _task(
    project: Project, call: ShellCall, env: tuple[tuple[str, str], ...]
) -> ProjectTask | None:
    tasks = (language.task(call, dict(env), project) for language in LANGUAGES)
    return next(filter(None, tasks), None) or _shell_script(call, project)


def _shell_script(call: ShellCall, project: Project) -> ProjectTask | None:
    """Find the shell text that a call runs, with its first argument in place."""
    if call.program == "eval":
        return ProjectTask("", " ".join(call.words[1:]))
    is_shell = call.program in ("sh", "bash", "source", ".")
    if is_shell and (inline := call.option("-c", "-ec", "-xc", "-lc", "-exc", "-euc", "-euxc")):
        return ProjectTask("", inline, [TaskPart(project, inline, goes_on=True)])
    words = (word for word in call.words[is_shell:] if word[:1] != "-" and word != "pipefail")
    path, argument = _path(next(words, "")), next(words, "")
    text = project.text(path) if project.has(path) else ""
    if not (text and (is_shell or path.endswith(".sh") or re.match(r"#!.*\b(?:ba)?sh\b", text))):
        return None
    name, start = PurePosixPath(path).stem, list(map(_path, call.words)).index(path)
    parts = [TaskPart(project, text, goes_on=True)] * (call.program not in ("source", "."))
    if re.fullmatch(r"[\w.:-]+", argument):
        text = _FIRST_ARGUMENT.sub(argument, text)
        name = name if named_purpose(name) else argument
    return ProjectTask(name, text, parts, call.written[start:])


def _path(word: str) -> str:
    return re.sub(r"^(?:\./)+", "", word)


def _task_purpose(task: ProjectTask, inside: set[_Found]) -> _Found | None:
    """Weigh a task's name against what it runs."""
    named = None if "migrate deploy" in task.script else named_purpose(task.name)
    if "publish" in (named, *inside):
        return "publish"
    if "sudo" in inside:
        return "sudo"
    only_installs = named == "setup" and not re.search("tests?$", task.name)
    if "test" in inside and named not in ("build", "ignored") and not only_installs:
        return "test"
    if "root" in inside:
        return "root"
    if inside == {"ignored"} and not named:
        return "ignored"
    if named == "check" and re.search(r"\bfix\b", task.name):
        return "ignored"
    if named == "test" and inside - {"ignored"} == {"check"}:
        return "check"
    return named or next((each for each in ("check", "setup") if each in inside), None)
