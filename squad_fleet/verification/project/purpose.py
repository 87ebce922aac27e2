"""What a line of a CI script is for, going by its programs, the tasks behind them and its names."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from pathlib import PurePosixPath
from string import Template
from typing import Literal

from squad_fleet.languages.catalog import ALL, LANGUAGES
from squad_fleet.languages.commands import CommandKind
from squad_fleet.languages.language import ProjectTask
from squad_fleet.languages.project import Project
from squad_fleet.languages.shell import ShellCall, calls

Purpose = CommandKind | Literal["publish", "root", "ignored"]

_MAX_TASKS = 60
_STRONGEST_FIRST: tuple[Purpose, ...] = ("publish", "test", "root", "setup", "check", "build")


def _call_pattern(*patterns: str) -> re.Pattern[str]:
    return re.compile(rf"(?:{'|'.join(patterns)})(?= |$)", re.DOTALL)


_LAUNCHER = _call_pattern(
    r"(?:time|exec|nice|nohup|env|xvfb-run|timeout)(?: -\S+| \w+=\S*| \d+[smh]?)*", ALL.launchers
)
_KNOWN_CALLS: dict[Purpose, re.Pattern[str]] = {
    "publish": _call_pattern(
        r"git push|gh (?:release|pr|issue|api|workflow)|docker (?:push|login)|ssh|scp|aws|gcloud|az"
        r"|gsutil|kubectl|helm|terraform apply|fly(?:ctl)?|heroku|netlify|vercel|firebase deploy",
        ALL.publishes,
    ),
    "root": _call_pattern(
        r"sudo|su|apt(?:-get)?|add-apt-repository|dpkg|dnf|yum|apk|pacman|snap|brew|systemctl"
        r"|service|sysctl|docker(?:-compose)?|podman"
    ),
    "ignored": _call_pattern(
        r"echo|printf|ls|tree|cat|pwd|env|printenv|which|type|command|date|uname|df|du|free|nproc"
        r"|head|tail|grep|wc|sort|true|false|:|exit|set|sleep|codecov|coveralls|cc-test-reporter"
        r"|git (?:status|diff|log|fetch|submodule|checkout)|\S+ (?:--version|version|--help|-V)$"
        r"|(?:node|npm|yarn|pnpm|ruby|php) -v",
        ALL.ignored,
    ),
    "setup": _call_pattern(ALL.installs),
    "check": _call_pattern("shellcheck|actionlint|codespell|typos|yamllint", ALL.checks),
    "build": _call_pattern(ALL.builds),
}
_IGNORED_TOOL = _call_pattern(ALL.ignored)
_TEST_RUNNER = _call_pattern(ALL.tests)
# Their arguments are data, so `cp test.env .env` is no test.
_UTILITY = re.compile(
    r"cd|cp|mv|rm|ln|mkdir|touch|chmod|tar|unzip|sed|awk|find|tee|test|curl|wget|git|create\w+"
    r"|cc|gcc|clang|[gc]\+\+|clang\+\+"
)
_NAMES: dict[Purpose, str] = {
    "publish": r"^release|\b(?:publish|deploy)\b",
    "build": r"^(?:build|compile|gen|generate|prepare|make|create)\b(?!.*\bdocs?\b)",
    "check": r"\b(?:\w*lint\w*|format\w*|fmt|style|types?|typ(?:ing|echeck)|mypy|pep8|flakes?8?)\b",
    "setup": r"^(?:install|deps|dependencies|setup|bootstrap|init)\b",
    "test": r"^(?:run ?)?(?:unit ?)?(?:tests?|specs?)\b|(?:tests?|\bspecs?|\bunit)$",
    "ignored": r"\b(?:docs?|bench\w*|upload|report|codecov|coveralls|storybook|size|audit)\b",
}
_WRITES_A_FILE = re.compile(r"(?<![0-9&])>>? *(?!&|>| |/dev/|\"?\$\{?GITHUB_)")


@dataclass(frozen=True)
class Statement:
    """Some shell text, with the variables and the folder in which it runs."""

    text: str
    env: Mapping[str, str]
    project: Project

    def purpose(self) -> Purpose:
        """Tell what it is for. Whatever we do not know is a build, which has no network."""
        found = self._purposes(set())
        otherwise: Purpose = "build" if _WRITES_A_FILE.search(self.text) else "ignored"
        if any(call.program == "sudo" for call in self._calls()) and "publish" not in found:
            return "root"
        return next((purpose for purpose in _STRONGEST_FIRST if purpose in found), otherwise)

    def reached(self, seen: set[str] | None = None) -> Iterator[ShellCall]:
        """Yield every call that it makes, also behind launchers and in the project's tasks."""
        seen = set() if seen is None else seen
        for call in self._calls():
            yield from (started := _with_launched(call))
            if task := self._task(started[-1]):
                yield from self._inside(task, seen).reached(seen)

    def _calls(self) -> list[ShellCall]:
        return calls(Template(self.text).safe_substitute(self.env))

    def _purposes(self, seen: set[str]) -> set[Purpose]:
        return {self._purpose_of(_with_launched(call)[-1], seen) for call in self._calls()}

    def _purpose_of(self, call: ShellCall, seen: set[str]) -> Purpose:
        is_script = self.project.has(self._path(call.words[0]))
        for purpose, pattern in _KNOWN_CALLS.items():
            if pattern.match(call.line) and not (is_script and purpose == "ignored"):
                return purpose
        if task := self._task(call):
            inside, named = self._inside(task, seen)._purposes(seen), _by_name(task.name)
            # A check may be made of nothing but `grep` or `git diff`.
            if named == "check" and inside == {"ignored"} and not self._runs_ignored_tool(task):
                return "check"
            if judged := _task_purpose(named, inside):
                return judged
        if _TEST_RUNNER.match(call.line):
            return "test"
        if task or _UTILITY.fullmatch(call.words[0]):
            return "build"
        return "test" if "test" in map(_by_name, _names_in(call)) else "build"

    def _runs_ignored_tool(self, task: ProjectTask) -> bool:
        return any(_IGNORED_TOOL.match(call.line) for call in self._inside(task, set()).reached())

    def _task(self, call: ShellCall) -> ProjectTask | None:
        tasks = (language.task(call, self.env, self.project) for language in LANGUAGES)
        return next(filter(None, tasks), None) or self._shell_script(call)

    def _shell_script(self, call: ShellCall) -> ProjectTask | None:
        is_shell = call.program in ("sh", "bash")
        if is_shell and (inline := call.option("-c")):
            return ProjectTask("", inline)
        operands = (word for word in call.words[is_shell:] if not word.startswith("-"))
        path = self._path(next(operands, ""))
        if not self.project.has(path):
            return None
        text = self.project.text(path)
        is_readable = is_shell or path.endswith(".sh") or re.match(r"#!.*\b(?:ba)?sh\b", text)
        return ProjectTask(PurePosixPath(path).stem, text) if is_readable else None

    def _inside(self, task: ProjectTask, seen: set[str]) -> "Statement":
        """Go into a task, unless it calls itself or too many were read."""
        is_new = task.script not in seen and len(seen) < _MAX_TASKS
        seen.add(task.script)
        return replace(self, text=task.script if is_new else "")

    @staticmethod
    def _path(word: str) -> str:
        return word.removeprefix("./")


def _with_launched(call: ShellCall) -> list[ShellCall]:
    """List a call and those that it only launches, as `uv run` does."""
    found = _LAUNCHER.match(call.line)
    words = call.words
    lengths = (len(" ".join([call.program, *words[1:count]])) for count in range(1, len(words)))
    skipped = next((n for n, size in enumerate(lengths, 1) if found and size >= found.end()), 0)
    return [call, *_with_launched(call.after(skipped))] if skipped else [call]


def _task_purpose(named: Purpose | None, inside: set[Purpose]) -> Purpose | None:
    """Weigh a task's name against what it runs."""
    if "publish" in (named, *inside):
        return "publish"
    if "test" in inside and named not in ("build", "ignored"):
        return "test"
    if "root" in inside:
        return "root"
    if inside == {"ignored"} and named in ("check", None):
        return "ignored"
    if named == "test" and inside - {"ignored"} == {"check"}:
        return "check"
    return named or next((each for each in ("check", "setup") if each in inside), None)


def _by_name(name: str) -> Purpose | None:
    words = " ".join(re.findall(r"[a-z0-9]+", name.lower()))
    return next((purpose for purpose, found in _NAMES.items() if re.search(found, words)), None)


def _names_in(call: ShellCall) -> Iterator[str]:
    """Yield what may name the work of an unknown program: itself, and its first operands."""
    for word in call.words[:3]:
        if word.startswith("-"):
            return
        yield PurePosixPath(word).stem
