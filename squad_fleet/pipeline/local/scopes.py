"""Finds the `SPEC.md` that a scope's name, number or path stands for."""

import os
import re
from pathlib import Path

from squad_fleet.core.errors import BadInput
from squad_fleet.core.text import slug, suggestion

_HOMES = (".contextkit/spec", "spec")


def find_spec(root: Path, cwd: Path, typed: str) -> str:
    """Its path from the repository's root."""
    place = Path(os.path.realpath(cwd / typed.strip()))
    if (file := place if place.is_file() else _spec_in(place)) and file.is_relative_to(root):
        return file.relative_to(root).as_posix()
    folders = (folder for home in reversed(_HOMES) for folder in sorted((root / home).glob("*")))
    specs = {folder.name: spec for folder in folders if (spec := _spec_in(folder))}
    exact = [name for name in specs if slug(name) == slug(typed)]
    match exact or [name for name in specs if slug(typed) in _short_names(name)]:
        case [name]:
            return specs[name].relative_to(root).as_posix()
        case []:
            known = f" There are: {', '.join(specs)}." if specs else ""
            hint = suggestion(typed, specs) or known or " Write one with ContextKit's /spec."
            raise BadInput(f"There is no SPEC.md for {typed!r} in {' or '.join(_HOMES)}.{hint}")
        case names:
            raise BadInput(f"{typed!r} could be {' or '.join(names)}. Give the whole name.")


def _spec_in(folder: Path) -> Path | None:
    return next((file for file in folder.glob("*") if file.name.lower() == "spec.md"), None)


def _short_names(name: str) -> set[str]:
    """`01-sign-in` is also `01`, `1` and `sign-in`."""
    numbered = re.fullmatch(r"(0*(\d+))-(.+)", slug(name))
    return set(numbered.groups()) if numbered else set()
