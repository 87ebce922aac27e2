"""Make: the targets of a Makefile, whatever language lies behind them."""

import posixpath
import re
import shlex
from collections.abc import Mapping

from squad_fleet.languages.language import (
    Language,
    LanguageChecks,
    LanguageCommands,
    ProjectTask,
    TaskPart,
)
from squad_fleet.languages.makefile import MAKEFILES, Makefile
from squad_fleet.languages.project import Project
from squad_fleet.languages.shell import ShellCall

_TAKES_A_VALUE = ("-C", "--directory", "-f", "--file", "--makefile", "-I", "-o", "-W")
_COPIES_FILES = re.compile(r"^(?:install|cp) |/usr\b", re.MULTILINE)
_CHECK_TARGET = re.compile(
    r"lint|mypy|type-?check|(?:format|fmt|style)[-_]?check|check[-_]?(?:format|fmt|style|types)"
)
_KEEP_GOING = (
    r"MAKEFLAGS=i {} 2>&1 | awk '/Error [0-9]+ \(ignored\)$/ {{ s = 2 }} 1; END {{ exit s }}'"
)


def detect(project: Project) -> list[LanguageCommands]:
    """Find a target called `test`, `tests` or `check`."""
    makefile, path = Makefile(project), next(filter(project.has, MAKEFILES), "")
    makefile.read(path)
    names = [name for name in ("test", "tests", "check") if name in makefile.prerequisites]
    return [LanguageCommands(path, f"make {name}", guessed=True) for name in names[:1]]


def detect_checks(project: Project) -> list[LanguageChecks]:
    """Find the targets with a usual name for a check."""
    makefile, path = Makefile(project), next(filter(project.has, MAKEFILES), "")
    makefile.read(path)
    names = filter(_CHECK_TARGET.fullmatch, makefile.prerequisites)
    return [LanguageChecks(path, [f"make {name}" for name in names])]


def task(call: ShellCall, env: Mapping[str, str], project: Project) -> ProjectTask | None:
    """Find what a call of make runs. A Makefile that is generated later gives only the name."""
    if call.program not in ("make", "gmake"):
        return None
    words = [part for word in call.words[1:] for part in _split_option(word)]
    pairs = list(zip(["", *words], words, strict=False))
    operands = [word for before, word in pairs if before not in _TAKES_A_VALUE]
    targets = [word for word in operands if re.fullmatch(r"(?!\d+$)[\w.][^=$]*", word)]
    overrides = dict(word.split("=", 1) for word in operands if re.match(r"\w+=", word))
    folder = posixpath.join("", *(word for before, word in pairs if before in _TAKES_A_VALUE[:2]))
    there = project.at(project.path(folder))
    paths = [word for before, word in pairs if before in _TAKES_A_VALUE[2:5]]
    # The script is read in the caller's folder, so a nested make must be led back here.
    again = ["make", *["-C", folder] * bool(folder), *(f"-f{path}" for path in paths)]
    make = shlex.join([*again, *map("=".join, overrides.items())])
    if len(targets) > 1:
        script = "\n".join(f"{make} {shlex.quote(name)}" for name in targets)
        return ProjectTask("", script, [TaskPart(project, script)])
    makefile = Makefile(there, {**overrides, "MAKE": make}, dict(env))
    for path in paths or list(filter(there.has, MAKEFILES))[:1]:
        makefile.read(path.removeprefix("./"))
    name = targets[0] if targets else makefile.default_target
    lines = makefile.commands(name)
    script = "\n".join(lines)
    # By make's conventions, `install` puts the project itself into the system.
    is_deployment = name.startswith("install") and (not script or _COPIES_FILES.search(script))
    name = "" if is_deployment else name
    if folder or overrides or not makefile.is_plain:
        keep_going = _KEEP_GOING * (len(lines) > 1 or "&&" in script)
        shell = shlex.join(["bash", "-c", f'cd {shlex.quote(folder or ".")} && eval "$0"'])
        return ProjectTask(name, script, keep_going=keep_going, shell=shell)
    return ProjectTask(name, script, [TaskPart(project, line) for line in lines if line])


def _split_option(word: str) -> list[str]:
    joined = re.fullmatch(r"(-[Cf]|--\w+(?==))=?(.+)", word)
    return list(joined.groups()) if joined and joined[1] in _TAKES_A_VALUE else [word]


LANGUAGE = Language(
    detect=detect, detect_checks=detect_checks, task=task, tests=r"g?make(?: \S+)* (?:dist)?check"
)
