"""Ticks those boxes of a pull request template that state only what we have verified.

A box is understood only if each of its words is listed here. So one that says "I", "not", "on CI"
or anything else stays empty.
"""

import re
from collections.abc import Collection
from typing import Literal

from squad_fleet.core.markdown import words

Fact = tuple[
    Literal["tests", "lint", "format", "types", "checks", "docs", "readme", "changelog"],
    Literal["pass", "changed"],
]

_SUBJECTS = {
    "tests": "test tests",
    "lint": "lint lints linter linters linting",
    "format": "format formatter formatting",
    "types": "typecheck",
    "checks": "checks",
    "docs": "doc docs documentation",
    "readme": "readme",
    "changelog": "changelog",
}
_VERBS = {
    "pass": "pass passes passed passing",
    "changed": "add adds added include includes included updated written",
}
_FILLER = set(
    "a all an and any are been bug change changed changes code contains entry existing feature "
    "features file fix fixes for has have in is it its local locally md new or pr regression "
    "relevant rst still suite that the these this to unit was were with".split()
)
# Turns of phrase that say no more than the word that takes their place.
_PHRASES = {
    r"\b(?:if|where|when|as) (?:applicable|appropriate|necessary|needed|relevant|required)\b": "",
    r"\b(?:(?:that|which|tests?) (?:should )?)fails? without\b": "",
    r"\bthat (?:cover|demonstrate the correct behaviou?r of)\b|\bcovering\b": "",
    r"\bto (?:cover|verify that the new code works)\b": "",
    r"\b(?:changes|history|news) (?:md|rst|txt)\b|\bchange log\b|\bchangeset\b": "changelog",
    r"\bnews (?:fragment|entry)\b": "changelog",
    r"\btype ?check(?:s|ing|er)?\b": "typecheck",
    r"(?<=lint) checks?\b|(?<=ting) checks?\b": "",
    # Anywhere else, "update" names a type of change.
    r"(?:^|(?<=add or )|(?<=add ))update\b": "updated",
}
_ITEM = re.compile(r"^(( *)(?:[-*+]|\d+[.)]) +)\[ \]( .*(?:\n\2 +\S.*|\n[^\W\d].*)*)", re.MULTILINE)
_PLEDGE = re.compile(
    r"\b(?:i|we|my)\b|agree|certif|confirm|pledge|declar|attest|\b(?:types?|kind) of\b|\btype$"
)


def ticked(body: str, title: str, facts: Collection[Fact]) -> str:
    """Tick the boxes in a section whose every claim is among the `facts`."""

    def tick(item: re.Match[str]) -> str:
        claims = _claims(item[3])
        if not (claims and all(claim in facts for claim in claims)):
            return item[0]
        # Another box leads up to this one only if this one is nested.
        lead_ins = (it for it in body[: item.start()].split("\n") if item[2] or "[ ]" not in it)
        is_pledge = any(_PLEDGE.search(words(it)) for it in (title, *lead_ins))
        return item[0] if is_pledge else f"{item[1]}[x]{item[3]}"

    return _ITEM.sub(tick, body)


def _claims(label: str) -> list[tuple[str, str]]:
    """List what a box's label states, or nothing if we do not understand all of it."""
    text = words(re.sub(r"(?<=\])(?:\([^)]*\)|\[[^\]]*\])", "", label))
    for phrase, meaning in _PHRASES.items():
        text = re.sub(phrase, meaning, text)
    said = set(text.split()) - _FILLER
    subjects = [name for name, spellings in _SUBJECTS.items() if said & set(spellings.split())]
    verbs = [name for name, spellings in _VERBS.items() if said & set(spellings.split())]
    known = " ".join([*_SUBJECTS.values(), *_VERBS.values()]).split()
    return [(it, verb) for it in subjects for verb in verbs] if said <= set(known) else []
