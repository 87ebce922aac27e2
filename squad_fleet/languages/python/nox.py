"""nox: which of its sessions a call means, and what they run. The noxfile is only parsed."""

import ast
import re
import shlex
from collections.abc import Iterator, Mapping
from functools import lru_cache
from itertools import takewhile
from typing import NamedTuple

from squad_fleet.core.log import suppressed
from squad_fleet.languages.project import Project
from squad_fleet.languages.shell import ShellCall

SESSION_OPTIONS = "-[se]|--sessions?"


class _Session(NamedTuple):
    script: str
    tags: list[str]
    is_default: bool


def chosen_sessions(call: ShellCall, env: Mapping[str, str], project: Project) -> dict[str, str]:
    """Map each session that a call runs, as the call spells it, to its commands."""
    sessions = _read(project.text(call.option("-f", "--noxfile") or "noxfile.py"))
    names = _values(call, SESSION_OPTIONS) or re.findall("[^,]+", env.get("NOXSESSION", ""))
    if tags := set(_values(call, "-t|--tags")):
        names = names or [name for name, each in sessions.items() if tags & set(each.tags)]
    names = names or [name for name, each in sessions.items() if each.is_default]
    found = {name: sessions.get(re.sub(r"-(?:pypy|\d).*|\(.*", "", name)) for name in names}
    return {name: session.script if session else "" for name, session in found.items()}


def _values(call: ShellCall, option: str) -> list[str]:
    for index, word in enumerate(call.words):
        name, _, joined = word.partition("=")
        if re.fullmatch(option, name):
            after = takewhile(lambda each: not each.startswith("-"), call.words[index + 1 :])
            return [joined] if joined else list(after)
    return []


@lru_cache(maxsize=16)
def _read(source: str) -> dict[str, _Session]:
    body: list[ast.stmt] = []
    with suppressed(SyntaxError, ValueError, RecursionError, because="nox will show the error"):
        body = ast.parse(source).body
    assigned = (node for node in body if isinstance(node, ast.Assign))
    defaults = [
        name
        for node in assigned
        if ast.unparse(node.targets[0]).endswith("options.sessions")
        for name in _strings(node.value)
    ]
    sessions = {}
    for function in (node for node in body if isinstance(node, ast.FunctionDef)):
        for decorator in function.decorator_list:
            if re.match(r"[\w.]*session\b", ast.unparse(decorator)):
                given = {each.arg: each.value for each in getattr(decorator, "keywords", [])}
                name = next(_strings(given.get("name")), function.name)
                is_default = name in defaults if defaults else "default" not in given
                tags = list(_strings(given.get("tags")))
                sessions[name] = _Session("\n".join(_commands(function)), tags, is_default)
    return sessions


def _commands(function: ast.FunctionDef) -> Iterator[str]:
    for node in ast.walk(function):
        if isinstance(node, ast.Call) and getattr(node.func, "attr", "") == "run":
            yield shlex.join(word for argument in node.args for word in _strings(argument))


def _strings(node: ast.AST | None) -> Iterator[str]:
    for each in getattr(node, "elts", [node]):
        if isinstance(each, ast.Constant) and isinstance(each.value, str):
            yield each.value
