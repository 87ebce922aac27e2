"""`/squad <words>` at the start of a comment."""

import re
from enum import Enum, auto

_COMMAND = re.compile(r"\s*`*/squads?(?:[:,]|\s)[\s`]*(?=[^\s`])([^\s`.,!:;]*)", re.IGNORECASE)


class Command(Enum):
    STOP = auto()
    APPROVE = auto()
    DENY = auto()
    INSTRUCTION = auto()
    """Any other words."""


_BY_FIRST_WORD = {"stop": Command.STOP, "approve": Command.APPROVE, "deny": Command.DENY}


def command_in(body: str) -> Command | None:
    """Only the start counts, so a quotation does nothing, and neither does a comment of ours."""
    found = _COMMAND.match(body)
    return _BY_FIRST_WORD.get(found[1].lower(), Command.INSTRUCTION) if found else None
