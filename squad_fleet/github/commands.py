"""`/squad <words>` at the start of a comment."""

import re
from enum import Enum, auto

_COMMAND = re.compile(r"\s*`*/squads?(?:[:,]|\s)[\s`]*(?=[^\s`])([^\s`.,!:;]*)", re.IGNORECASE)


class Verb(Enum):
    STOP = auto()
    APPROVE = auto()
    DENY = auto()
    INSTRUCTION = auto()
    """Any other words."""


_BY_FIRST_WORD = {"stop": Verb.STOP, "approve": Verb.APPROVE, "deny": Verb.DENY}


def command_in(body: str) -> Verb | None:
    """Only the start counts, so a quotation does nothing, and neither does a comment of ours."""
    found = _COMMAND.match(body)
    return _BY_FIRST_WORD.get(found[1].lower(), Verb.INSTRUCTION) if found else None
