"""The installed versions of a compiler or a runtime, and the choice of the one that CI pins."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from squad_fleet.core.files import decode_lossy
from squad_fleet.core.log import suppressed
from squad_fleet.languages.language import Availability, ToolNeeds
from squad_fleet.languages.project import Project

Version = tuple[int, ...]

_UNUSUAL = re.compile(r"head|tip|master|nightly|dev|beta|preview|rc|ea\b|jruby|truffle|debug|asan")


class Toolchains(NamedTuple):
    """What this machine has of one tool."""

    default: Version
    """The version on PATH, or nothing if it cannot be told."""
    others: Mapping[Version, Path] = {}
    """Each installation, as the folder that holds its `bin`."""

    def rate(self, pin: str) -> Availability:
        """Tell how readily the pinned version is there."""
        if _UNUSUAL.search(pin):
            return Availability.UNUSUAL
        if _fits(self.default, pin):
            return Availability.DEFAULT
        return Availability.INSTALLED if self.instead(pin) else Availability.MISSING

    def instead(self, pin: str) -> Path | None:
        """Find the newest installation of the pinned version, unless the one on PATH will do."""
        fitting = [version for version in self.others if _fits(version, pin)]
        return self.others[max(fitting)] if fitting and not _fits(self.default, pin) else None


def version_in(text: str) -> Version:
    """Read the first version in some text."""
    found = re.search(r"\d{1,9}(?:\.\d{1,9})*", text)
    return tuple(map(int, found[0].split("."))) if found else ()


def pinned_version(needs: ToolNeeds, tool: str, *files: str) -> str:
    """Find the version that CI installs, or else the one in the nearest of these files."""
    pin = needs.pins.get(tool, "")
    named = pin if pin.startswith(".") else needs.pins.get(f"{tool}-file", "")
    if pin and pin != named:
        return pin.split()[-1]  # of several, an action makes the last one the default
    for project in needs.project.upward():
        for name in filter(project.has, [named, *files, ".tool-versions"]):
            line = rf"^{tool}(?:lang)? +(\S+)|^(\S+)\s*\Z"
            if found := re.search(line, project.text(name), re.MULTILINE):
                return found[1] or found[2]
    return ""


def in_tool_cache(project: Project, name: str) -> dict[Version, Path]:
    """List the installations in the tool cache of GitHub's runner, given a glob for the tool."""
    cache = project.env.get("RUNNER_TOOL_CACHE")
    found = sorted(Path(cache).glob(f"{name}/*/*/bin")) if cache else []
    return {version_in(programs.parent.parent.name): programs.parent for programs in found}


def installation_of(project: Project, program: str) -> Path | None:
    """Find the folder above the `bin` that really holds a program on PATH."""
    found = project.program(program)
    return found.resolve().parent.parent if found else None


def installed_text(folder: Path | None, name: str) -> str:
    """Read a file of an installation. One that is missing reads as empty."""
    with suppressed(OSError, because="the version then counts as unknown"):
        return decode_lossy((folder / name).read_bytes()) if folder else ""
    return ""


def _fits(version: Version, pin: str) -> bool:
    wanted = version_in(pin)[:2]
    return version[: len(wanted)] == wanted
