"""The test and set-up commands of a project, from its config or else from its files."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from squad_fleet.core.files import Files
from squad_fleet.languages.catalog import LANGUAGES
from squad_fleet.languages.language import Language, LanguageCommands, Project
from squad_fleet.verification.settings import CheckSettings

MAKEFILES = ("GNUmakefile", "makefile", "Makefile")


@dataclass(frozen=True)
class ProjectCommands:
    """The shell commands that test a whole project, and install what it needs."""

    test: str | None
    setup: str | None
    registries: tuple[str, ...]
    """The names of the registries that the project's packages come from."""


def find_commands(
    settings: CheckSettings, files: Files, root: Path, search_path: str | None
) -> ProjectCommands:
    """Take each command from the config, or else from the project's languages or its Makefile.

    `root` is the checkout and `search_path` the value of PATH. Nothing is run.
    """
    project = Project(files, root, search_path)
    detected = _detect_languages(project)
    found = [commands for _, commands in detected]
    test = settings.test
    if test is None:
        test = _in_turn(commands.test for commands in found) or _make_command(project)
    setup = settings.setup
    if setup is None and test:
        tested = [commands for commands in found if commands.test and not settings.test]
        setup = _in_turn(commands.setup for commands in tested or found)
    registries = tuple(language.registry.name for language, _ in detected if language.registry)
    return ProjectCommands(test or None, setup or None, registries)


def _detect_languages(project: Project) -> list[tuple[Language, LanguageCommands]]:
    results = [(language, language.detect(project)) for language in LANGUAGES]
    found = [(language, commands) for language, commands in results if commands]
    return [(language, commands) for language, commands in found if not commands.guessed] or found


def _in_turn(commands: Iterable[str | None]) -> str:
    return " && ".join(filter(None, commands))


def _make_command(project: Project) -> str | None:
    makefile = next(filter(None, map(project.text, MAKEFILES)), "")
    rules = re.findall(r"^([\w -]+):(?!:?=)", makefile, re.MULTILINE)
    targets = " ".join(rules).split()
    return next((f"make {name}" for name in ("test", "tests", "check") if name in targets), None)
