"""Loads the workflows and local actions of a repository."""

import re
from fnmatch import filter as filter_names
from functools import cached_property
from typing import Any

from squad_fleet.core.errors import BadInput
from squad_fleet.core.files import Files, read_text
from squad_fleet.core.parsers import parse_workflow_yaml
from squad_fleet.verification.project.workflows.values import UNKNOWN, Unknown

FOLDER = ".github/workflows"
MAX_BYTES = 500_000
MAX_CALL_DEPTH = 10
MAX_GLOBS = 100

_DIGEST = "f" * 64


class CiFiles:
    """A repository's files as workflows see them. Each is parsed once."""

    def __init__(self, files: Files) -> None:
        self._files = files
        self._documents: dict[str, dict[str, Any] | BadInput | None] = {}
        self._hashes: dict[tuple[str, ...], str] = {}

    def workflows(self) -> list[str]:
        """List the paths of the workflows. GitHub ignores those in subfolders."""
        pattern = re.compile(rf"{re.escape(FOLDER)}/[^/]+\.ya?ml")
        return [path for path in self._files.paths(FOLDER) if pattern.fullmatch(path)]

    def document(self, path: str) -> dict[str, Any] | None:
        """Parse a workflow or an action. None if it is missing, and BadInput if it is broken."""
        if path not in self._documents:
            try:
                self._documents[path] = self._parse(path)
            except BadInput as error:
                self._documents[path] = error
        if isinstance(found := self._documents[path], BadInput):
            raise found
        return found

    def hash_files(self, *globs: Any) -> str | Unknown:
        """Stand in for `hashFiles`: any digest if a file matches, and otherwise nothing."""
        if not all(isinstance(glob, str) and len(glob) < 200 for glob in globs):
            return UNKNOWN
        if globs not in self._hashes and sum(map(len, (*self._hashes, globs))) <= MAX_GLOBS:
            found: set[str] = set()
            for glob in globs:
                matches = self._match(glob.removeprefix("!").removeprefix("./"))
                found = found - matches if glob.startswith("!") else found | matches
            self._hashes[globs] = _DIGEST if found else ""
        return self._hashes.get(globs, UNKNOWN)

    def _parse(self, path: str) -> dict[str, Any] | None:
        text = read_text(self._files, path, MAX_BYTES)
        if text is None:
            return None
        document = parse_workflow_yaml(text, path)
        if not isinstance(document, dict):
            raise BadInput(f"{path} does not hold keys and values")
        return document

    def _match(self, glob: str) -> set[str]:
        if "**" in glob:
            return set(filter_names(self._paths, glob.replace("**/", "*")))
        files = (it for it in filter_names(self._paths, glob) if it.count("/") == glob.count("/"))
        return {*files, *filter_names(self._paths, f"{glob.rstrip('/')}/*")}

    @cached_property
    def _paths(self) -> list[str]:
        return self._files.paths()


def check_call(path: str, callers: tuple[str, ...]) -> None:
    """Raise BadInput if using this action or workflow would go in a circle, or too deep."""
    if path in callers:
        raise BadInput(f"{path} is recursive")
    if len(callers) >= MAX_CALL_DEPTH:
        raise BadInput(f"its calls are nested deeper than {MAX_CALL_DEPTH} levels")
