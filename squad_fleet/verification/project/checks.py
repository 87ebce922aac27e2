"""The checks of a repository: those of the config, or else of CI, pre-commit and the manifests."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

from squad_fleet.core.errors import BadInput
from squad_fleet.core.log import suppressed
from squad_fleet.languages.catalog import LANGUAGES
from squad_fleet.languages.commands import CONFIG_SOURCE, ProjectCommand
from squad_fleet.languages.project import Project
from squad_fleet.languages.shell import ShellCall, calls
from squad_fleet.verification.project.hooks import HOOKS_FILE, hook_calls, hook_suites, hooks_named
from squad_fleet.verification.project.programs import formatter_of, known_purpose
from squad_fleet.verification.project.purpose import Statement
from squad_fleet.verification.project.suite import Suite


def configured_checks(texts: Sequence[str], top: Project) -> list[Suite]:
    """Make the suites for `checks`. A call of pre-commit gives a check for each of its hooks."""
    commands, hooks = [], []
    for text in texts:
        reached = Statement(text, {}, top).reached()
        named = [name for call in reached for name in hooks_named(call, top) or []]
        hooks += named
        if not (named and len(calls(text)) == 1 and "pre-commit run" in text):
            commands.append(
                ProjectCommand("check", text, "", CONFIG_SOURCE, prelude=("set -o pipefail",))
            )
    own = [Suite(CONFIG_SOURCE, tuple(commands))] * bool(commands)
    return [*(hook_suites(top, hooks) if hooks else []), *own]


def learned_checks(from_ci: Sequence[Suite], folders: Sequence[str], top: Project) -> list[Suite]:
    """List the hooks and CI's checks, with those of the manifests in `folders` if CI has none."""
    offered = [suite for folder in folders for suite in _from_manifests(top.at(folder), from_ci)]
    return [*hook_suites(top), *from_ci, *offered]


def on_setup_of(host: Suite, checks: Suite, with_tools: Callable[[Suite], Suite]) -> Suite:
    """Fit checks to a suite that is set up. The set-up of the result is what that one lacks."""
    test = next(iter(host.of("test")), ProjectCommand("test", ""))
    own = [each.within(test.path) for each in checks.of("build", "check")]
    alone, joined = (with_tools(host.with_commands([*host.commands, *more])) for more in ([], own))
    known = {(each.folder, each.text) for each in alone.of("setup")}
    setup = [each for each in joined.of("setup") if (each.folder, each.text) not in known]
    setup += [each for each in host.of("setup") if each.essential and setup]
    # A language drops the checks that it cannot serve.
    fitted = joined.of("build", "check")[-len(own) :] if joined.of("check") else []
    if not checks.from_ci:
        prelude = [line for line in test.prelude if not line.endswith("&")]
        fitted = [replace(c.within(env=test.env), prelude=(*prelude, *c.prelude)) for c in fitted]
    # CI says which builds and servers its checks need. A hook or a formatter needs none.
    only_formats = all(any(map(formatter_of, calls(each.text))) for each in own)
    builds = [] if checks.source == HOOKS_FILE or only_formats else host.of("build")
    builds = [each for each in builds if each.repeats_setup or not checks.from_ci]
    services = host.services if checks.services or checks.source == CONFIG_SOURCE else ()
    return Suite(checks.source, (*setup, *builds, *fitted), host.folder, host.language, services)


def _from_manifests(project: Project, from_ci: Sequence[Suite]) -> Iterator[Suite]:
    """Yield what the manifests offer, but no tool twice, and nothing that does more than check."""
    top = project.at("")
    checks = (each for suite in from_ci for each in suite.of("check"))
    in_ci = (Statement(each.text, each.env, top.at(each.folder)) for each in checks)
    seen = set(map(_tool, [*hook_calls(top), *(call for it in in_ci for call in it.reached())]))
    # A Makefile comes first, since it may give a language's tool its options.
    for language in sorted(LANGUAGES, key=lambda each: bool(each.name)):
        with suppressed(BadInput, because="the tests will show a broken manifest"):
            for way in language.detect_checks(project):
                if from_ci and not way.beside_ci:
                    continue
                source, commands = project.path(way.source), []
                for text in way.checks:
                    statement = Statement(text, {}, project)
                    tools = {_tool(c) for c in statement.reached() if known_purpose(c) == "check"}
                    if statement.purpose() == "check" and not (tools and tools <= seen):
                        commands.append(ProjectCommand("check", text, project.folder, source))
                        seen |= tools
                if commands:
                    setup = (
                        [replace(commands[0], kind="setup", text=way.setup)] if way.setup else []
                    )
                    yield Suite(source, (*setup, *commands), project.folder, language.name)


def _tool(call: ShellCall) -> tuple[str, ...]:
    """Name the tool of a call, where one program may hold several."""
    return call.program, *call.words[1:2] * (call.program in ("ruff", "cargo", "go", "biome"))
