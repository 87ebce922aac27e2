"""`/squad approve <id>` and `/squad deny <id>`, on the first line of a comment."""

import re
from dataclasses import dataclass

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
