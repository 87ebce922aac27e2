"""Turns a task's command into arguments, and holds them to the allow-list. No shell sees them."""

import re
import shlex
from collections.abc import Sequence
from fnmatch import fnmatchcase

from pydantic import Field

from squad_fleet.automation.settings import MAX_MINUTES, MachineSettings
from squad_fleet.core.errors import Refused
from squad_fleet.core.files import Files, read_text
from squad_fleet.core.models import ForeignFormat, validate
from squad_fleet.core.parsers import parse_json

QUEUE_CONFIG = ".squad/cross-machine/config.json"
_TEAM_CONFIG = ".squad/config.json"
_QUOTED = re.compile(r"""'[^']*'|"(?:\\.|[^"\\])*"|\\.""", re.DOTALL)
_SHELL_SYNTAX = re.compile(r"[;&|<>`$\n]")
_PARENT = re.compile(r"(?:^|[/\\=:,])\.\.(?:$|[/\\])")


class QueueConfig(ForeignFormat):
    """What bradygaster/squad's users already have."""

    enabled: bool = True
    command_whitelist: list[str] = Field(default=[])
    command_whitelist_patterns: list[str] = Field(default=[])
    task_timeout_minutes: float | None = Field(None, gt=0, le=MAX_MINUTES)


def parse_queue_config(text: str, name: str) -> QueueConfig:
    return validate(QueueConfig, parse_json(text, name), name)


def with_queue_config(settings: MachineSettings, files: Files) -> MachineSettings:
    """That tool's config fills in what ours leaves unsaid."""
    if (text := read_text(files, QUEUE_CONFIG)) is not None:
        theirs = parse_queue_config(text, QUEUE_CONFIG)
    else:
        data = parse_json(read_text(files, _TEAM_CONFIG) or "{}", _TEAM_CONFIG)
        section = data.get("cross_machine") if isinstance(data, dict) else None
        theirs = validate(QueueConfig, section or {}, _TEAM_CONFIG)
    allow = [*theirs.command_whitelist_patterns, *(f"{c} *" for c in theirs.command_whitelist)]
    inherited = {
        "allow": allow if theirs.enabled else [],
        "minutes": theirs.task_timeout_minutes or settings.minutes,
    }
    return settings.model_copy(update=inherited | settings.model_dump(exclude_unset=True))


def arguments_of(command: str) -> list[str]:
    """Raises ValueError."""
    try:
        arguments = shlex.split(command)
    except ValueError as error:
        raise ValueError("the command has a quote that is never closed") from error
    if not arguments or "\0" in command:
        raise ValueError("a pending task needs a `command` under `payload`")
    if found := _SHELL_SYNTAX.search(_QUOTED.sub("", command.strip())):
        raise ValueError(f"the command runs without a shell, so {found[0]!r} belongs in a script")
    if any(_PARENT.search(argument) for argument in arguments):
        raise ValueError("the command may not leave its folder with `..`")
    return arguments


def require_allowed(arguments: Sequence[str], allow: Sequence[str]) -> None:
    if not any(_matches(arguments, pattern.split()) for pattern in allow):
        raise Refused(
            f"`{shlex.join(arguments)}` is not an allowed command. "
            "A maintainer can add it to `allow` under [machines] in .squad/config.toml."
        )


def _matches(arguments: Sequence[str], words: list[str]) -> bool:
    """Word by word, so that `python scripts/*` never admits `python -c`."""
    is_open_ended = bool(words) and words[-1].endswith("*")
    required = words[:-1] if words[-1:] == ["*"] else words
    if len(arguments) < len(required) or (len(arguments) > len(required) and not is_open_ended):
        return False
    return all(map(fnmatchcase, arguments, required))
