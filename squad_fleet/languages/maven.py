"""Maven, which downloads plugins and test providers only when a build gets to them."""

import re
from collections.abc import Sequence
from dataclasses import replace

from squad_fleet.languages.adapting import (
    as_commands,
    changed,
    only_call,
    with_flag,
    with_setup,
    without_words,
)
from squad_fleet.languages.commands import ProjectCommand
from squad_fleet.languages.language import LanguageCommands, ToolNeeds
from squad_fleet.languages.project import Project
from squad_fleet.languages.shell import ShellCall, calls

PROGRAMS = "mvnw?"
_CALL = rf"{PROGRAMS}(?= |$)"
_TESTING_PHASE = r".* (?:test|package|integration-test|verify|install|surefire:test)(?: |$)"
_SKIPS_TESTS = r".* -D ?(?:skipTests|maven\.test\.skip)(?:=true)?(?: |$)"
PUBLISHES = rf"{_CALL}.* (?:\S*:)?(?:deploy|release:\S+|jib:build)"
_REPORT_GOAL = r"(?!-)[\w.:-]*(?:report|sonar|javadoc)[\w:-]*"
IGNORED = rf"{_CALL}(?!{_TESTING_PHASE}).* (?:site|-v|-version|{_REPORT_GOAL})"
CHECKS = rf"{_CALL}(?!{_TESTING_PHASE}).* \S+:(?:check|checkstyle|validate)"
BUILDS = rf"{_CALL}(?:(?={_SKIPS_TESTS})|(?!{_TESTING_PHASE})).*"

# `-DskipTests` would leave the provider unfetched. This filter starts it, and matches no test.
_NO_TEST = "*#none"
_NO_TEST_IS_FINE = "-DfailIfNoTests=false -Dsurefire.failIfNoSpecifiedTests=false"
_FETCH_OPTIONS = (
    f"{_NO_TEST_IS_FINE} -Dit.test={_NO_TEST} -Dit.failIfNoSpecifiedTests=false"
    " -Dfailsafe.failIfNoSpecifiedTests=false -Djacoco.haltOnFailure=false"
    # With the network open, these plugins would reach the user's own database.
    " -Dflyway.skip=true -Dliquibase.skip=true"
)


def detect(project: Project) -> list[LanguageCommands]:
    """Find the commands for a POM."""
    programs = [*["./mvnw"] * project.has("mvnw"), "mvn"] * project.has("pom.xml")
    return [LanguageCommands("pom.xml", f"{program} -B test") for program in programs]


def offline(commands: list[ProjectCommand], needs: ToolNeeds) -> list[ProjectCommand]:
    """Run each call once at set-up without its tests, and offline from then on."""
    wanted = (each for each in as_commands(commands, PROGRAMS, needs) if each.kind != "setup")
    fetches = [_fetch(each) for each in wanted]
    closed = [
        each if each.kind == "setup" else changed(each, PROGRAMS, _closed) for each in commands
    ]
    return with_setup(closed, fetches, PROGRAMS)


def narrow(command: ProjectCommand, classes: Sequence[str]) -> ProjectCommand:
    """Name some classes. Later phases are left whole, since they may demand a coverage."""
    call = only_call(command, PROGRAMS)
    if not call or "test" not in call.words or "test=" in call.line:
        return command
    return command.with_arguments([f"-Dtest={','.join(classes)}", *_NO_TEST_IS_FINE.split()])


def _fetch(command: ProjectCommand) -> ProjectCommand:
    call = without_words(calls(command.text)[0], r"-o|--offline|-D(?:it\.)?test=.*")
    filtered = call.with_options(f"-Dtest={_NO_TEST}") if _runs_tests(call) else call
    options = f"{command.env.get('MAVEN_OPTS', '')} {_FETCH_OPTIONS}".strip()
    return replace(command, text=filtered.text, env={**command.env, "MAVEN_OPTS": options})


def _runs_tests(call: ShellCall) -> bool:
    return not re.match(BUILDS, call.line)


def _closed(call: ShellCall) -> ShellCall:
    call = with_flag(call.without("-U", "--update-snapshots"), "-o", "--offline")
    stops = ("-fae", "--fail-at-end", "-fn", "--fail-never", "-ff", "--fail-fast")
    return with_flag(call, *stops) if _runs_tests(call) else call
