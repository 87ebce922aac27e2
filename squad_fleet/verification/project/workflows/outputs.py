"""Foresees the outputs and variables that a step leaves for later ones."""

import re
from collections.abc import Mapping

from squad_fleet.verification.project.workflows.values import UNKNOWN, PartlyKnown, Unknown

_NAME = r"[A-Za-z_][\w-]{0,100}"
_PLAIN_ECHO = re.compile(
    rf"""echo\ +(?:
        "({_NAME})=([^"$`\\]*)" | '({_NAME})=([^']*)'
        | ({_NAME})=(?:"([^"$`\\]*)" | '([^']*)' | ([\w./:,@+=-]*))
    )\ *>>\ *"?\$\{{?\w+\}}?"?\ *""",
    re.VERBOSE,
)


def written_to(file: str, script: str) -> dict[str, str | Unknown]:
    """Find what a script appends to `$GITHUB_ENV` or `$GITHUB_OUTPUT`.

    Only a plain `echo` on a line of its own is known. An indented one may be conditional.
    """
    written: dict[str, str | Unknown] = {}
    for line in script.splitlines() if file in script else ():
        if file in line and (plain := _PLAIN_ECHO.fullmatch(line)):
            name, value = (group for group in plain.groups() if group is not None)
            written[name] = value
        elif file in line or not re.search(r">>", line):
            names = re.findall(rf"\b(?:echo|printf) +[\"']?({_NAME})(?:=|<<)", line)
            written |= dict.fromkeys(names, UNKNOWN)
    return written


def action_outputs(action: str, inputs: Mapping[str, str]) -> PartlyKnown:
    """Give the outputs of an action on a new runner: no cache, and the versions asked for."""
    known = {"cache-hit": ""}
    if "/setup-" in action:
        known |= {name: value for name, value in inputs.items() if name.endswith("-version")}
    return PartlyKnown(known)
