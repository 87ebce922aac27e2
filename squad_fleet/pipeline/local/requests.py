"""Tells a task from words that only give the go-ahead."""

import re

from squad_fleet.core.errors import BadInput
from squad_fleet.core.escape import printable
from squad_fleet.core.markdown import words

_FILLER = r"ok|okay|yes|yep|yeah|sure|great|perfect|alright|please|now|then|so|and|thanks|just"
_PRAISE = r"(?:sounds|looks) (?:good|great)(?: to me)?|lgtm|agreed"
_VERB = r"go ahead|go for|go on|go|do|ship|build|implement|start|begin|proceed|continue|get started"
_OBJECT = r"(?: (?:with |on )?(?:all of )?(?:it|this|that|these|those|them|the plan)(?: all)?)?"
_PHRASE = re.compile(
    rf"\b(?:{_FILLER}|{_PRAISE}|make it (?:so|happen)|(?:let ?s |let us )?(?:{_VERB}){_OBJECT})\b"
)


def is_directive(text: str) -> bool:
    return not _PHRASE.sub("", words(text)).strip()


def tasks_in(arguments: list[str]) -> list[str]:
    """Without directives and repeats."""
    typed = [printable(argument).strip() for argument in arguments]
    if not all(map(words, typed)):
        raise BadInput('A task is empty. Describe it, as in: squad run "add a dark mode"')
    if len(typed) > 1 and not any(len(text.split()) > 1 for text in typed):
        if is_directive(" ".join(typed)):
            return []
        raise BadInput(
            f'Each word would be a task of its own. Use quotes: squad run "{" ".join(typed)}"'
        )
    return [text for text in dict.fromkeys(typed) if not is_directive(text)]
