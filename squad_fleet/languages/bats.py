"""Shell scripts, tested by Bats, which prints the Test Anything Protocol."""

import posixpath
import re
import shlex
from collections.abc import Sequence
from dataclasses import replace

from squad_fleet.languages.commands import NamedTests, ProjectCommand
from squad_fleet.languages.language import (
    Formatter,
    Language,
    LanguageCommands,
    SetupAction,
    ToolNeeds,
)
from squad_fleet.languages.project import Project

_INSTALL = "npm install --global bats"


def detect(project: Project) -> list[LanguageCommands]:
    """Find the first folder of tests that has Bats files."""
    files = sorted(p for p in project.paths if re.fullmatch(r"(?:tests?/)?[^/]+\.bats", p))
    return [
        LanguageCommands(file, f"bats {shlex.quote(posixpath.dirname(file) or '.')}", guessed=True)
        for file in files[:1]
    ]


def with_tools(commands: list[ProjectCommand], needs: ToolNeeds) -> list[ProjectCommand]:
    """Install Bats if the machine lacks it."""
    wanted = any(call.words[0] == "bats" for call in needs.calls)
    if not wanted or needs.project.program("bats") or any(c.kind == "setup" for c in commands):
        return commands
    return [ProjectCommand("setup", _INSTALL, source="the tests need Bats"), *commands]


def narrow(command: ProjectCommand, tests: Sequence[NamedTests], _: Project) -> ProjectCommand:
    """Name the files in place of their folder."""
    files = sorted({command.relative(test.file) for test in tests})
    folders = {f"bats {posixpath.dirname(file) or '.'}" for file in files}
    is_whole_folder = folders == {command.text.rstrip("/")}
    return replace(command, text="bats").with_arguments(files) if is_whole_folder else command


LANGUAGE = Language(
    suffixes={"shell": [".sh"]},
    detect=detect,
    programs="bats",
    formatters=[Formatter("shfmt", "-[dlw]|--(?:diff|list|write)", "-w")],
    checks="shfmt",
    tests="bats|shellspec|shunit2",
    setup_actions={
        "bats-core/bats-action": SetupAction("bats", ["bats-version"]),
        "mig4/setup-bats": SetupAction("bats", ["bats-version"]),
    },
    with_tools=with_tools,
    test_files=r"(?:test_[^/]*|tests?|[^/]*_test)\.sh|[^/]+\.bats",
    test_suffix="bats",
    narrow=narrow,
)
