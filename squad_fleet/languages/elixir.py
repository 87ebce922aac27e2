"""Elixir: Mix projects, tested by ExUnit."""

import re
from collections.abc import Sequence
from dataclasses import replace

from squad_fleet.languages.adapting import changed, is_users, with_flag, with_test_files
from squad_fleet.languages.commands import NamedTests, ProjectCommand
from squad_fleet.languages.language import (
    Formatter,
    Language,
    LanguageCommands,
    SetupAction,
    ToolNeeds,
)
from squad_fleet.languages.project import Project
from squad_fleet.languages.reports import CaseOutcome, CaseResult, build_failure
from squad_fleet.languages.shell import ShellCall

_MANAGERS = "mix local.hex --force && mix local.rebar --force"
_MODULE = re.compile(r"^([A-Z][\w.]*) \[(\S+\.exs)\]$", re.MULTILINE)
# A test's line is printed when it starts, and again, with its time, when it ends.
_RESULT = re.compile(r"  \* (\w+ (?:(?!  \* ).)+?) \((?:[\d.]+ms|(skipped|excluded))\) \[L#\d+\]")
_FAILURE = re.compile(r"^ +\d+\) (.+) \(([\w.]+)\)\n((?: {5}.*\n)*)", re.MULTILINE)


def detect(project: Project) -> list[LanguageCommands]:
    """Find the commands for a Mix project."""
    setup = "mix deps.get" if re.search(r"\{:\w+, +(?:\"|git)", project.text("mix.exs")) else None
    return [LanguageCommands("mix.exs", "mix test", setup)] * project.has("mix.exs")


def with_tools(commands: list[ProjectCommand], _: ToolNeeds) -> list[ProjectCommand]:
    """Install Hex and Rebar before the dependencies, and have ExUnit name each test."""
    commands = [changed(each, "mix", _traced) for each in commands]
    fetches = [
        each for each in commands if each.text.startswith("mix deps.get") and not is_users(each)
    ]
    return [*(replace(each, text=_MANAGERS) for each in fetches[:1]), *commands]


def _traced(call: ShellCall) -> ShellCall:
    is_test = re.match(r"mix (?:test|coveralls\S*)(?: |$)", call.line)
    if is_test and call.words[1] != "test":  # it would send the coverage somewhere
        call = ShellCall(("mix", "test"))
    return with_flag(call, "--trace") if is_test else call


def narrow(command: ProjectCommand, tests: Sequence[NamedTests], _: Project) -> ProjectCommand:
    """Name the files to `mix test`."""
    return with_test_files(command, tests, r"mix test(?: --trace| --warnings-as-errors)*")


def parse_exunit(output: str) -> list[CaseResult] | None:
    """Read what `mix test --trace` prints."""
    parts = _MODULE.split(output)[1:]
    failures = {(module, title): detail for title, module, detail in _FAILURE.findall(output)}
    cases = []
    for module, file, printed in zip(parts[::3], parts[1::3], parts[2::3], strict=True):
        for title, skipped in _RESULT.findall(printed):
            detail = failures.get((module, title))
            outcome: CaseOutcome = "skipped" if skipped else "failed" if detail else "passed"
            # A doctest's number changes whenever another is put before it.
            name = re.sub(r"^test |(?<=/\d) \(\d+\)$", "", title)
            cases.append(CaseResult(file, (module, name), outcome, detail or ""))
    return cases or None


LANGUAGE = Language(
    suffixes={"elixir": [".ex"]},
    project_files=r"mix\.exs",
    detect=detect,
    programs="mix",
    publishes=r"mix hex\.publish",
    ignored=r"mix (?:docs|dialyzer|hex\.\w+|deps\.audit)",
    installs=r"mix (?:do )?(?:deps\.get|local\.\w+|archive\.install),?",
    formatters=[Formatter("mix format", "--check-formatted|--dry-run")],
    checks=r"mix (?:format|credo|deps\.unlock)",
    tests=r"mix (?:test|coveralls\S*)",
    setup_actions={"erlef/setup-beam": SetupAction("elixir", ["elixir-version", "version-file"])},
    with_tools=with_tools,
    test_files=r"[^/]+_test\.exs",
    test_suffix="exs",
    assertions=r"\brefute",
    narrow=narrow,
    output_parsers=[parse_exunit, build_failure(r"^== Compilation error in file .*")],
    likely_dependency_folders=["deps"],
    likely_output_folders=["_build"],
    build_folders={"mix.exs": "_build"},
    manifests=["mix.exs"],
)
