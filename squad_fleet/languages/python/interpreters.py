"""Which versions of Python a project asks for, and which this machine has. Nothing here runs."""

import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

from packaging.specifiers import InvalidSpecifier, SpecifierSet

from squad_fleet.core.log import suppressed
from squad_fleet.languages.language import Availability
from squad_fleet.languages.project import Project, manifest_or_empty, table

_MINORS = range(6, 25)
"""Every Python 3 that can make a virtual environment and run our hook."""
_USUAL_MINOR = 12
_UNUSUAL = re.compile(r"pypy|graal|pyston|jython|nightly|dev|alpha|beta|\d(?:t|a|b|rc)|^2\b")
_VERSION_FILES = {
    ".python-version": r"^[^#\s]\S*",
    ".tool-versions": r"(?<=^python )\S+",
    "runtime.txt": r"(?<=^python-)\S+",
    "Pipfile": r"^python(?:_full)?_version *= *\W([\d.]+)",
}


class Interpreter(NamedTuple):
    """An installed Python 3."""

    minor: int
    path: Path

    @property
    def is_externally_managed(self) -> bool:
        """Whether pip refuses to install for it."""
        return (self.path.parent.parent / f"lib/python3.{self.minor}/EXTERNALLY-MANAGED").exists()


class InterpreterChoice(NamedTuple):
    """The version to test with, and what to use for it."""

    minor: int
    installed: list[Interpreter]
    """All of this machine's, nearest first. The first has another version if ours is missing."""
    is_default: bool
    """Whether plain `python3` starts that version."""

    @property
    def version(self) -> str:
        """The version, as in `3.12`."""
        return f"3.{self.minor}"

    @property
    def is_installed(self) -> bool:
        """Whether nothing has to be fetched."""
        return any(each.minor == self.minor for each in self.installed)


def availability(tool: str, version: str, project: Project) -> Availability:
    """Rate a version of Python. Every version of the other tools is one download away."""
    if tool != "python":
        return Availability.DEFAULT
    if _UNUSUAL.search(version.lower()) or not (minors := _minors_of(version)):
        return Availability.UNUSUAL
    if (default := default_interpreter(project)) and default.minor in minors:
        return Availability.DEFAULT
    is_installed = any(each.minor in minors for each in _installed(project))
    return Availability.INSTALLED if is_installed else Availability.MISSING


def choose_interpreter(project: Project, pins: Mapping[str, str]) -> InterpreterChoice:
    """Choose by CI's pin, a version file and the supported range, for as long as they agree."""
    minors = list(_MINORS)
    for wanted in _wanted(project, pins):
        minors = [minor for minor in _minors_of(wanted) if minor in minors] or minors
    default, installed = default_interpreter(project), list(_installed(project))
    usual, present = default.minor if default else _USUAL_MINOR, {each.minor for each in installed}
    minor = min(minors, key=lambda each: (each not in present, abs(each - usual), -each))
    installed.sort(key=lambda each: (abs(each.minor - minor), each.minor < minor))
    # pyenv obeys that file, and fails unless it has the very release.
    is_redirected = _is_shim(project.program("python3")) and project.has(".python-version")
    return InterpreterChoice(minor, installed, minor == usual and not is_redirected)


def default_interpreter(project: Project) -> Interpreter | None:
    """Find what `python3` starts."""
    program = project.program("python3")
    if program and _is_shim(program):
        root, selected = program.parent.parent, project.env.get("PYENV_VERSION", "")
        with suppressed(OSError, because="only pyenv has this file"):
            selected = selected or (root / "version").read_text(errors="replace")
        name = re.split(r"[:\s]", selected)[0] or "system"
        releases = sorted(root.glob("versions/*/bin/python3"), reverse=True)
        found = (path for path in releases if f"{path.parts[-3]}.".startswith(f"{name}."))
        program = next(found, None)
    return _identified(program) if program else None


def _wanted(project: Project, pins: Mapping[str, str]) -> Iterator[str]:
    yield pins.get("python", "")
    if file := pins.get("python-file"):
        yield _version_in(project.at(""), file)
    yield from (_version_in(each, file) for each in project.upward() for file in _VERSION_FILES)
    pyproject = manifest_or_empty(project.files, project.path("pyproject.toml"))
    yield str(table(pyproject, "project").get("requires-python", ""))
    yield str(table(pyproject, "tool", "poetry", "dependencies").get("python", ""))
    setup = project.text("setup.cfg") + project.text("setup.py")
    yield from re.findall(r"python_requires *= *['\"]?([<>=!~][^'\"\n]*)", setup)[:1]
    # A project that was last tested there is unlikely to run on a later Python.
    travis = re.findall(r"(?:-|python:) *['\"]?3\.(\d\d?)\b", project.at("").text(".travis.yml"))
    if travis and (newest := max(7, *map(int, travis))):
        yield f"<=3.{newest}" if any(each.minor <= newest for each in _installed(project)) else ""


def _version_in(project: Project, file: str) -> str:
    pattern = _VERSION_FILES.get(file.rpartition("/")[2], r"^\d\S*")
    return next(iter(re.findall(pattern, project.text(file), re.MULTILINE)), "")


def _minors_of(wanted: str) -> list[int]:
    """List the minor versions that a version or a range admits. Of several, the last counts."""
    wanted = re.sub(r"\^(?=3)", ">=", wanted.strip())
    if re.match(r"[<>=!]|~=", wanted):
        with suppressed(InvalidSpecifier, because="a range that we cannot read admits all"):
            admitted = SpecifierSet(re.sub(r"(?<=[\d*]) +(?=[<>=!])", ",", wanted))
            exact = [int(minor) for minor in re.findall(r"== *3\.(\d\d?)\.\d", wanted)]
            return exact or [m for m in _MINORS if any(admitted.filter([f"3.{m}", f"3.{m}.99"]))]
    elif found := re.findall(r"(?<![\d.])3\.(\d\d?)(?!\d)", wanted):
        return [minor for minor in _MINORS if minor == int(found[-1])]
    return list(_MINORS)


def _installed(project: Project) -> Iterator[Interpreter]:
    """Yield the interpreters that a sandbox shows, the default first."""
    env = project.env
    folders = [Path(entry) for entry in env.get("PATH", "").split(":") if entry.startswith("/")]
    uv = env.get("UV_PYTHON_INSTALL_DIR") or f"{env.get('HOME', '/')}/.local/share/uv/python"
    stores = [(Path(uv), "cpython-3.*/bin/python3")]
    if tool_cache := env.get("RUNNER_TOOL_CACHE"):
        stores.append((Path(tool_cache), "Python/3.*/*/bin/python3"))
    for shims in (folder for folder in folders if folder.name == "shims"):
        stores += [
            (shims.parent, f"{at}/3.*/bin/python3") for at in ("versions", "installs/python")
        ]
    programs = [path for root, glob in stores for path in sorted(root.glob(glob), reverse=True)]
    named = (f / f"python3.{minor}" for f in folders if f.name != "shims" for minor in _MINORS)
    found = [default_interpreter(project), *map(_identified, [*programs, *named])]
    return iter(dict.fromkeys(filter(None, found)))


def _identified(program: Path) -> Interpreter | None:
    """Read the version from the name of the real file, or else from that of its library."""
    with suppressed(OSError, because="there is no such interpreter"):
        program.stat()
        real = program.resolve()
        names = [real.name, *(path.name for path in real.parent.parent.glob("lib/python3.*"))]
        minors = (int(found[1]) for name in names if (found := re.match(r"python3\.(\d+)", name)))
        if (minor := next(minors, 0)) in _MINORS and not real.name.endswith("t"):
            return Interpreter(minor, real)
    return None


def _is_shim(program: Path | None) -> bool:
    return program is not None and program.parent.name == "shims"
