"""The `/squad <words>` commands that people write in comments.

Only the start of a comment counts, so a quotation does nothing, and neither does a comment of ours.
A command word that begins a sentence, as in `/squad stop using floats`, is part of an instruction.
"""

import re
from dataclasses import dataclass
from enum import Enum, auto

_FIRST_WORD = re.compile(
    r"\s*`*/squads?(?:[:,]|\s)[\s`]*(?=[^\s`])[*_]*([^\s`.,!:;*_]*)", re.IGNORECASE
)
_REQUEST_AND_ACTION = re.compile(r"\s+`*([0-9a-f]{10}(?:-\d{1,6})?)`*(?:\s+`*([^\s`]+)`*(.*))?")
_MISTYPED_REQUEST = re.compile(r"\W+[0-9a-f]{8,12}(?![\w-])\S*(?: \S+)?")
_COURTESY_WORDS = "good|it|lgtm|looks|now|ok|please|run|thanks?|the|this|work|working|you"
# A colon at the end leads on to more.
_COURTESY = re.compile(rf"(?:[\W_]|\b(?:{_COURTESY_WORDS})\b)*(?<!:)")
_ONLY_ASKS = re.compile(rf"(?:[\W_]|\b(?:{_COURTESY_WORDS}|again|first)\b)*")


class Verb(Enum):
    """What a command asks for."""

    STOP = auto()
    APPROVE = auto()
    DENY = auto()
    PLAN = auto()
    """On an issue only, so `command_in` never gives it: see `plan_guidance_in`."""
    INSTRUCTION = auto()
    """Any other words."""


_VERBS = {"stop": Verb.STOP, "approve": Verb.APPROVE, "deny": Verb.DENY}


@dataclass(frozen=True)
class ApprovalAnswer:
    """A `/squad approve <id>` or `/squad deny <id>` that names its request."""

    approves: bool
    request: str
    typed_action: str
    """The word after the id, which the `confirm` level asks for."""


def command_in(body: str) -> Verb | None:
    """Return the verb of the command that starts `body`, or None if it starts with none."""
    return _parse(body)[0]


def plan_guidance_in(body: str) -> str | None:
    """Return the words after `/squad plan`, which may be none, or None for any other comment."""
    found = _FIRST_WORD.match(body)
    if not found or found[1].lower() != "plan":
        return None
    rest = body[found.end() :].strip()
    return "" if _ONLY_ASKS.fullmatch(rest.lower()) else rest


def first_word_in(body: str) -> Verb | None:
    """Return the verb by the first word alone, which is how 0.1.0 understood a command."""
    found = _FIRST_WORD.match(body)
    return _VERBS.get(found[1].lower(), Verb.INSTRUCTION) if found else None


def approval_answer_in(body: str) -> ApprovalAnswer | None:
    """Return the approval or denial in `body`, if its first line holds it with a whole id."""
    verb, rest = _parse(body.strip().partition("\n")[0])
    found = _REQUEST_AND_ACTION.fullmatch(rest.rstrip().lower())
    if verb not in {Verb.APPROVE, Verb.DENY} or not found:
        return None
    return ApprovalAnswer(verb == Verb.APPROVE, found[1], found[2] or "")


def _parse(text: str) -> tuple[Verb | None, str]:
    """Split a command into its verb and all that follows its first word."""
    if not (found := _FIRST_WORD.match(text)):
        return None, ""
    verb, rest = _VERBS.get(found[1].lower(), Verb.INSTRUCTION), text[found.end() :]
    line = rest.partition("\n")[0].rstrip().lower()
    if _COURTESY.fullmatch(line):
        return verb, rest
    if request := _REQUEST_AND_ACTION.fullmatch(line):
        # A denial may give its reason, but more words may put a condition on an approval.
        is_answer = verb == Verb.DENY or _COURTESY.fullmatch(request[3] or "") is not None
    else:
        is_answer = _MISTYPED_REQUEST.fullmatch(line) is not None
    return verb if is_answer and verb != Verb.STOP else Verb.INSTRUCTION, rest
