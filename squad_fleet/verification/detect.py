"""Finds the test and set-up commands, from the config or else from the base commit's files."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from squad_fleet.core.files import Files
from squad_fleet.languages import node, python
from squad_fleet.languages.language import LanguageCommands, Project
from squad_fleet.verification.settings import CheckSettings

MAKEFILES = ("GNUmakefile", "makefile", "Makefile")


@dataclass(frozen=True)
class ProjectCommands:
    test: str | None
    setup: str | None
    registries: tuple[str, ...]
    """Where the project's packages come from."""


def find_commands(
    settings: CheckSettings, files: Files, root: Path, search_path: str | None
) -> ProjectCommands:
    """`root` is the checkout and `search_path` the value of PATH. Nothing is run."""
    project = Project(files, root, search_path)
    found = (detect(project) for detect in (python.detect, node.detect, _go, _rust))
    stacks = [stack for stack in found if stack]
    test = settings.test
    if test is None:
        test = _in_turn(stack.test for stack in stacks) or _make(project)
    setup = settings.setup
    if setup is None and test:
        tested = [stack for stack in stacks if stack.test and not settings.test]
        setup = _in_turn(stack.setup for stack in tested or stacks)
    return ProjectCommands(test or None, setup or None, tuple(stack.registry for stack in stacks))


def _in_turn(commands: Iterable[str | None]) -> str:
    return " && ".join(filter(None, commands))


def _go(project: Project) -> LanguageCommands | None:
    setup = "go mod download" if project.has("go.sum") else None
    return LanguageCommands("go", "go test ./...", setup) if project.has("go.mod") else None


def _rust(project: Project) -> LanguageCommands | None:
    test = "cargo test --workspace --no-fail-fast"
    return LanguageCommands("cargo", test, "cargo fetch") if project.has("Cargo.toml") else None


def _make(project: Project) -> str | None:
    makefile = next(filter(None, map(project.text, MAKEFILES)), "")
    rules = re.findall(r"^([\w -]+):(?!:?=)", makefile, re.MULTILINE)
    targets = " ".join(rules).split()
    return next((f"make {name}" for name in ("test", "tests", "check") if name in targets), None)
