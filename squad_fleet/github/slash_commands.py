"""`/squad <words>` at the start of a comment."""

import re
from dataclasses import dataclass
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


# SEAM: `/squad approve <id>` and `/squad deny <id>`, on the first line of a comment.
_ANSWER = re.compile(
    r"`*/squads?\s+(approve|deny)\s+`*([0-9a-f]{10}(?:-\d{1,6})?)`*(?:\s+`*([^\s`]+)`*.*)?"
)


@dataclass(frozen=True)
class ApprovalAnswer:
    approves: bool
    request: str
    typed_action: str


def parse_command(body: str) -> ApprovalAnswer | None:
    """Only the first line counts, so quoting a request or an answer does nothing."""
    first_line = body.strip().partition("\n")[0].strip().lower()
    found = _ANSWER.fullmatch(first_line)
    return ApprovalAnswer(found[1] == "approve", found[2], found[3] or "") if found else None
