"""Carries people's edits of a description over to its next wording.

A merge by git would keep our outdated lines wherever they touch an edit, as beside a ticked box.
"""

from collections import Counter
from difflib import SequenceMatcher
from itertools import groupby


def with_edits(worded: str, edited: str, renewed: str) -> str:
    """Return `renewed` without the lines that people took out of `worded`, and with those added."""
    before, theirs, ours = (
        [line.rstrip() for line in text.split("\n")] for text in (worded, edited, renewed)
    )
    untouched, places = _pairs(theirs, before), _pairs(theirs, ours)
    kept, still_ours = {*untouched.values()}, _pairs(before, ours)
    removed = {new for old, new in still_ours.items() if old not in kept} - {*places.values()}
    added: dict[int, list[str]] = {}
    for is_ours, run in groupby(range(len(theirs)), lambda n: n in untouched or n in places):
        if not is_ours and (written := [n for n in run if theirs[n]]):
            first, last = written[0], written[-1]
            lines = theirs[first - (not theirs[first - 1]) : last + 1 + (not theirs[last + 1])]
            place = _place(theirs, first, ours, places)
            # With the empty lines around it. One that comes first is ours, if we have one there.
            added.setdefault(place + (not lines[0] and not ours[place]), []).extend(lines)
    merged: list[str] = []
    for number, line in enumerate(renewed.split("\n")):
        for each in added.get(number, []):
            merged += [each] if each or merged[-1] else []
        is_spare = not line and not merged[-1] and (number in added or number - 1 in removed)
        merged += [] if number in removed or is_spare else [line]
    return "\n".join(merged)


def _pairs(one: list[str], other: list[str]) -> dict[int, int]:
    """Pair the numbers of the lines of text that both have, in the same order or moved."""
    matcher = SequenceMatcher(lambda line: not line, one, other, autojunk=False)
    blocks = matcher.get_matching_blocks()
    pairs = {a + n: b + n for a, b, size in blocks for n in range(size) if one[a + n]}
    here, there = Counter(one), Counter(other)
    only = {line: n for n, line in enumerate(other) if line and here[line] == there[line] == 1}
    return pairs | {n: only[line] for n, line in enumerate(one) if line in only}


def _place(theirs: list[str], start: int, ours: list[str], places: dict[int, int]) -> int:
    """Find the line of ours before which to put what a person wrote from line `start` on."""
    place = next((places[n] + 1 for n in reversed(range(start)) if n in places), 1)
    if not theirs[start].startswith("|"):
        while ours[place - 1].startswith("|") and ours[place].startswith("|"):
            place += 1
    if not _is_folded(theirs[:start]):  # what was in sight stays in sight
        while _is_folded(ours[:place]) and place < len(ours) - 1:
            place += 1
    return min(place, len(ours) - 1)


def _is_folded(above: list[str]) -> bool:
    return sum(line.startswith("<details") - line.startswith("</details") for line in above) > 0
