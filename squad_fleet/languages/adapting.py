"""Edits of a suite's commands, by which a language fits them to a closed network."""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace

from squad_fleet.languages.commands import CONFIG_SOURCE, NamedTests, ProjectCommand
from squad_fleet.languages.language import ToolNeeds
from squad_fleet.languages.shell import ShellCall, calls, rewrite

_WRAPPER = re.compile(r"time|timeout|env|nice|xvfb-run|bundle|php")


def is_users(command: ProjectCommand) -> bool:
    """Tell whether the command comes from the config."""
    return command.source == CONFIG_SOURCE


def calls_of(command: ProjectCommand, programs: str) -> list[ShellCall]:
    """List the calls of these programs in the command's own text."""
    found = ((call, _position(call, programs)) for call in calls(command.text))
    return [call.after(position) for call, position in found if position is not None]


def changed(
    command: ProjectCommand, programs: str, change: Callable[[ShellCall], ShellCall]
) -> ProjectCommand:
    """Rewrite each call of these programs, unless the user wrote the command."""

    def behind_wrapper(call: ShellCall) -> ShellCall:
        if (position := _position(call, programs)) is None:
            return call
        return ShellCall(call.written[:position] + change(call.after(position)).written)

    text = command.text if is_users(command) else rewrite(command.text, behind_wrapper)
    return replace(command, text=text)


def with_flag(call: ShellCall, *spellings: str) -> ShellCall:
    """Add the first spelling of an option, unless the call has any of them."""
    return call if set(spellings) & set(call.words) else call.with_options(spellings[0])


def without_words(call: ShellCall, pattern: str) -> ShellCall:
    """Drop the arguments that match."""
    return call.without(*filter(re.compile(pattern).fullmatch, call.words[1:]))


def with_setup(
    commands: Sequence[ProjectCommand], setup: Iterable[ProjectCommand], programs: str
) -> list[ProjectCommand]:
    """Put new set-up before the first call of these programs. The user's set-up is left alone."""
    if any(each.kind == "setup" and is_users(each) for each in commands):
        return list(commands)
    known = {(each.folder, each.text) for each in commands if each.kind == "setup"}
    new = {(each.folder, each.text): each for each in setup}
    users = (
        index
        for index, each in enumerate(commands)
        if each.kind in ("test", "check") or (each.kind == "build" and calls_of(each, programs))
    )
    first = next(users, len(commands))
    added = (replace(each, kind="setup") for key, each in new.items() if key not in known)
    return [*commands[:first], *added, *commands[first:]]


def as_commands(
    commands: Sequence[ProjectCommand], programs: str, needs: ToolNeeds
) -> list[ProjectCommand]:
    """Make a command of each call of these programs. One in a script runs where its project is."""
    own = [replace(each, text=call.text) for each in commands for call in calls_of(each, programs)]
    inside = (
        replace(commands[-1], text=call.text, folder=needs.project.folder)
        for call in needs.calls
        if re.fullmatch(programs, call.program)
    )
    return [
        replace(each, source=f"the tests in {CONFIG_SOURCE}") if is_users(each) else each
        for each in own or inside
    ]


def only_call(command: ProjectCommand, programs: str) -> ShellCall | None:
    """Return the call of one of these programs if the command ends with it and makes no other."""
    found = calls_of(command, programs)
    is_alone = len(calls(command.text)) == 1 and found and command.text.endswith(found[0].text)
    return found[0] if is_alone else None


def with_test_files(
    command: ProjectCommand, tests: Sequence[NamedTests], plain: str
) -> ProjectCommand:
    """Name the files of some tests, if the whole command matches the pattern `plain`."""
    files = sorted({command.relative(test.file) for test in tests})
    return command.with_arguments(files) if re.fullmatch(plain, command.text) else command


def _position(call: ShellCall, programs: str) -> int | None:
    candidates = range(len(call.written) if _WRAPPER.fullmatch(call.program) else 1)
    return next((n for n in candidates if re.fullmatch(programs, call.after(n).program)), None)
