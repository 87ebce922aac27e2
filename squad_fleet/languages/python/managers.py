"""The managers and other tools that commands expect to be there, with their pinned versions."""

import re
from collections.abc import Iterator, Sequence

from squad_fleet.languages.language import ToolNeeds
from squad_fleet.languages.project import Project, manifest_or_empty, table
from squad_fleet.languages.python.calls import outermost
from squad_fleet.languages.shell import ShellCall

_MANAGERS = ("uv", "poetry", "pdm", "pipenv", "hatch", "pipx")
_RUNNERS = ("tox", "nox")
_OF_ACTIONS = ("ruff", "black", "pre-commit")
_EXTRAS = {"pdm": "[locked]"}  # the dependencies that it was released with; later ones break it


def missing_tools(
    reached: Sequence[ShellCall], installs: Sequence[ShellCall], needs: ToolNeeds
) -> Iterator[str]:
    """Yield a requirement for each tool that is pinned or called, but that no command installs."""
    called = {"uv" if call.program == "uvx" else call.program for call in outermost(reached)}
    named = " ".join(call.line.partition(" install ")[2] for call in installs)
    has_more = any(call.begins_with(r"(?:uv )?pip\S* install .*-[re]") for call in installs)
    wanted = {*needs.pins, *called.intersection(_MANAGERS + _RUNNERS * (not has_more))}
    for tool in filter(wanted.__contains__, _MANAGERS + _RUNNERS + _OF_ACTIONS):
        if re.search(rf"(?:^| )(?:{tool}(?![\w.-])|(?=tox){tool}-)", named):
            continue
        version = _version_range(needs.pins.get(tool, "")) or _locked_version(tool, needs.project)
        # The others are Python programs, which may be tied to an interpreter that we do not use.
        program = needs.project.program(tool) if tool == "uv" else None
        if version or not program or program.parent.name == "shims":
            yield tool + _EXTRAS.get(tool, "") + version


def _version_range(pin: str) -> str:
    if found := re.fullmatch(r"v?(\d+(?:\.\d+)*)(?:\.[x*])?", pin):
        return f"=={found[1]}" + ".*" * (found[1].count(".") < 2)
    return pin.replace(" ", "") if re.fullmatch(r"[<>=~][<>=~!\d., *]+", pin) else ""


def _locked_version(tool: str, project: Project) -> str:
    if tool == "uv":
        own = table(manifest_or_empty(project.files, project.path("pyproject.toml")), "tool", "uv")
        settings = manifest_or_empty(project.files, project.path("uv.toml")) or own
        return _version_range(str(settings.get("required-version", "")))
    # Poetry 2 dropped options and plugins that a project with an older lock file may rely on.
    header = project.text("poetry.lock")[:99] if tool == "poetry" else ""
    return "<2" if header and not re.search(r"Poetry [2-9]", header) else ""
