"""Gradle, which downloads itself, its plugins and each task's libraries as a build goes."""

import shlex
from collections.abc import Mapping, Sequence
from dataclasses import replace

from squad_fleet.languages.adapting import as_commands, changed, only_call, with_flag, with_setup
from squad_fleet.languages.commands import ProjectCommand
from squad_fleet.languages.language import LanguageCommands, ToolNeeds
from squad_fleet.languages.project import Project
from squad_fleet.languages.shell import ShellCall, calls

PROGRAMS = "gradlew?"
_CALL = rf"{PROGRAMS}(?= |$)"
_TASK = r".*(?<! -x)(?<!-task) (?:[\w:-]*:)?(?:{})(?: |$)"
_TESTING_TASK = _TASK.format(r"build|check|test\w*(?<!Classes)|(?!compile|clean)\w+Tests?")
_SKIPS_TESTS = r".* (?:-x|--exclude-task) :?(?:test|check)(?: |$)"
PUBLISHES = rf"{_CALL}.* (?:\S*:)?(?:publish(?!\w*ToMavenLocal)\w*|\w*[uU]pload\w*|release|jib)"
IGNORED = rf"{_CALL}(?!{_TESTING_TASK}).* (?:-v|--stop|\S*(?:Report|sonar|coveralls|doc|dokka)\S*)"
CHECKS = rf"{_CALL}(?!{_TESTING_TASK}).* (?:\S*:)?(?:\w+Check|checkstyle\w*|detekt\w*|lint\w*)"
BUILDS = rf"{_CALL}(?:(?={_SKIPS_TESTS})|(?!{_TESTING_TASK})).*"

_BUILD_FILES = ("build.gradle.kts", "build.gradle", "settings.gradle.kts", "settings.gradle")
_NEEDS_NETWORK = ("--scan", "--refresh-dependencies", "--offline")
_INIT_SCRIPT = "/tmp/no-tests.gradle"
# Asking for a task's inputs downloads them. The task itself is then skipped: it tests,
# reads what tests leave, or would reach the user's own database.
_FETCH_ONLY = """
def others = /Jacoco|Kover|Flyway|Liquibase/
gradle.taskGraph.whenReady { graph ->
  graph.allTasks.findAll { it instanceof AbstractTestTask || it.class.name =~ others }
    .each { task -> task.setOnlyIf { it.inputs.files.files; false } }
}
"""


def detect(project: Project) -> list[LanguageCommands]:
    """Find the commands for a build."""
    programs = [*["./gradlew"] * project.has("gradlew"), "gradle"]
    source = next(filter(project.has, _BUILD_FILES), None)
    return [LanguageCommands(source, f"{program} test") for program in programs if source]


def offline(commands: list[ProjectCommand], needs: ToolNeeds) -> list[ProjectCommand]:
    """Run each call once at set-up without its tests, and offline from then on."""
    wanted = (each for each in as_commands(commands, PROGRAMS, needs) if each.kind != "setup")
    fetches = [_fetch(each) for each in wanted]
    closed = [
        each if each.kind == "setup" else changed(each, PROGRAMS, _closed) for each in commands
    ]
    return with_setup(closed, fetches, PROGRAMS)


def narrow(command: ProjectCommand, classes: Sequence[str], project: Project) -> ProjectCommand:
    """Name some classes, in a build of one project: any other would fail for lack of them."""
    call = only_call(command, PROGRAMS)
    tasks = [word for word in call.words[1:] if not word.startswith("-")] if call else []
    if tasks != ["test"] or any("include" in project.text(name) for name in _BUILD_FILES[2:]):
        return command
    return command.with_arguments([f"--tests={name}" for name in classes])


def action_script(inputs: Mapping[str, str]) -> str:
    """Write what Gradle's action runs when it is given `arguments`."""
    program = "gradle" if "gradle-version" in inputs else "./gradlew"
    folder, arguments = inputs.get("build-root-directory", "."), inputs.get("arguments", "").split()
    return f"cd {shlex.quote(folder)}\n{program} {' '.join(arguments)}" if arguments else ""


def _fetch(command: ProjectCommand) -> ProjectCommand:
    call = calls(command.text)[0].without(*_NEEDS_NETWORK).with_options("-I", _INIT_SCRIPT)
    script = f"printf %s {shlex.quote(_FETCH_ONLY)} >{_INIT_SCRIPT}"
    return replace(command, text=call.text, prelude=(*command.prelude, script))


def _closed(call: ShellCall) -> ShellCall:
    return with_flag(call.without(*_NEEDS_NETWORK).with_options("--offline"), "--continue")
