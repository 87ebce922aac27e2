"""The shell and the file tools. Files, too, are only ever touched from inside the sandbox."""

from collections.abc import Callable
from functools import partial
from typing import Annotated

from pydantic import BaseModel, ConfigDict, Field

from squad_fleet.agent.editing import replace_text, rewrite_text
from squad_fleet.agent.toolbox import MAX_OUTPUT
from squad_fleet.agent.tools import Tool, ToolError
from squad_fleet.core.files import MEGABYTE, decode_lossy
from squad_fleet.core.templates import prompt
from squad_fleet.core.text import shorten
from squad_fleet.sandbox.sandbox import Sandbox

MAX_FILE_BYTES = 5 * MEGABYTE
_ROOM = MAX_OUTPUT - 500  # the rest is for our own remarks
_LONGEST_LINE = 2_000
_MISSING = 44
# Anything but a regular file could block, or never end.
_LOAD = f"""
[ -e "$1" ] || exit {_MISSING}
[ -f "$1" ] || {{ echo "It is not a regular file." >&2; exit 1; }}
cat < "$1"
"""
# In place, so that the file keeps its mode and a link stays a link.
_SAVE = 'mkdir -p -- "$(dirname -- "$1")" && cat > "$1"'

# A program's argument holds no NUL, and at most 128 kB.
Argument = Annotated[str, Field(min_length=1, max_length=30_000, pattern=r"^[^\x00]*$")]


class _Arguments(BaseModel):
    model_config = ConfigDict(extra="forbid", use_attribute_docstrings=True, defer_build=True)


class Bash(_Arguments):
    command: Argument
    timeout: float | None = Field(default=None, gt=0)
    """Seconds until the command is killed, if that should be sooner than the usual limit."""


class Read(_Arguments):
    path: Argument
    start: int = Field(default=1, ge=1)
    """The first line to show."""
    lines: int = Field(default=1000, ge=1)
    """How many lines to show."""


class Edit(_Arguments):
    path: Argument
    old: str
    new: str
    everywhere: bool = False
    """Replace every match, where otherwise there must be exactly one."""


class Write(_Arguments):
    path: Argument
    content: str


def reading_tools(sandbox: Sandbox) -> list[Tool]:
    """The shell can do what `sandbox` allows, so give a reader one that is not writable."""
    return [
        Tool.of("bash", prompt("agent", "tools/bash"), Bash, partial(_bash, sandbox)),
        Tool.of("read", prompt("agent", "tools/read"), Read, partial(_read, sandbox)),
    ]


def writing_tools(sandbox: Sandbox, wrote: Callable[[str], None] = lambda _: None) -> list[Tool]:
    """`wrote` hears the path of each file that the `write` tool saves."""
    return [
        *reading_tools(sandbox),
        Tool.of("edit", prompt("agent", "tools/edit"), Edit, partial(_edit, sandbox)),
        Tool.of("write", prompt("agent", "tools/write"), Write, partial(_write, sandbox, wrote)),
    ]


def _bash(sandbox: Sandbox, call: Bash) -> str:
    timeout = min(call.timeout or sandbox.default_timeout, sandbox.default_timeout)
    done = sandbox.run(["bash", "-c", call.command], timeout=timeout, limit=_ROOM)
    if done.timed_out:
        raise ToolError(f"{done.output}\n[Killed, with its children, after {done.seconds:.0f} s]")
    return done.output if done.ok else f"{done.output}\n[Exit status {done.status}]"


def _read(sandbox: Sandbox, call: Read) -> str:
    content = _existing(sandbox, call.path)
    if b"\0" in content:
        raise ToolError(f"{call.path} is a binary file of {len(content)} bytes.")
    text = decode_lossy(content)
    lines = text.removesuffix("\n").split("\n") if text else []
    page, last = "", call.start - 1
    for line in lines[last : last + call.lines]:
        if len(page) > _ROOM - _LONGEST_LINE:
            break
        last += 1
        page += f"{last}\t{shorten(line, _LONGEST_LINE)}\n"
    if last < len(lines):
        return f"{page}[{len(lines)} lines in all. Go on with start={last + 1}]"
    return page or f"[The file has {len(lines)} lines]"


def _edit(sandbox: Sandbox, call: Edit) -> str:
    content = _existing(sandbox, call.path)
    _save(sandbox, call.path, replace_text(content, call.old, call.new, everywhere=call.everywhere))
    return f"Edited {call.path}."


def _write(sandbox: Sandbox, wrote: Callable[[str], None], call: Write) -> str:
    content = _load(sandbox, call.path)
    _save(sandbox, call.path, rewrite_text(content or b"", call.content))
    wrote(call.path)
    return f"{'Created' if content is None else 'Replaced'} {call.path}."


def _existing(sandbox: Sandbox, path: str) -> bytes:
    content = _load(sandbox, path)
    if content is None:
        raise ToolError(f"{path} does not exist. Paths start from the root of the repository.")
    return content


def _load(sandbox: Sandbox, path: str) -> bytes | None:
    done = sandbox.run(["sh", "-c", _LOAD, "sh", path], limit=MAX_FILE_BYTES, merge=False)
    if done.status == _MISSING:
        return None
    if done.truncated:
        raise ToolError(f"{path} is larger than {MAX_FILE_BYTES // MEGABYTE} MB. Use bash for it.")
    if not done.ok:
        raise ToolError(f"{path} cannot be read. {done.errors}")
    return done.data


def _save(sandbox: Sandbox, path: str, content: bytes) -> None:
    done = sandbox.run(["sh", "-c", _SAVE, "sh", path], stdin=content)
    if not done.ok:
        raise ToolError(f"{path} cannot be written. {done.output}")
