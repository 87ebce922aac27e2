"""The `squad` commands that the docs and the help texts show."""

import re
import shlex
from itertools import groupby

from squad_fleet.cli.main import build_command
from tests.support.pages import ACTION, examples

_OPERATORS = {"|", "&&", ";", ">"}


def every_command(command=None, path=()):
    """Yield each command and group, with the words that lead to it."""
    command = command or build_command()
    yield path, command
    for name, below in getattr(command, "commands", {}).items():
        yield from every_command(below, (*path, name))


def help_examples(command):
    """Return the example lines at the end of a command's help."""
    return [line.strip() for line in (command.epilog or "").splitlines()[2:]]


def calls_in(line):
    """Yield the arguments of each `squad` in a line of shell."""
    words = shlex.split(line.replace("OWNER/REPO@REF", ACTION), comments=True)
    for _, part in groupby(words, _OPERATORS.__contains__):
        program, *arguments = (word for word in part if not re.match(r"[A-Z_]+=", word))
        if program == "squad":
            yield tuple(arguments)


def shown_calls():
    """List the arguments of every call in the docs and the help texts, each once."""
    lines = [line for block in examples("sh") for line in block.text.splitlines()]
    lines += [line for _, command in every_command() for line in help_examples(command)]
    return list(dict.fromkeys(call for line in lines for call in calls_in(line)))


def resolve(arguments):
    """Return the command that the first words name, and the remaining words."""
    command, rest = build_command(), list(arguments)
    while rest and hasattr(command, "commands") and not rest[0].startswith("-"):
        command = command.commands[rest.pop(0)]
    return command, rest
