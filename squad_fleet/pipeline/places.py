"""The lines that a role found to matter, so that later roles need not look for them again.

They are listed in the role's section of the handoff, as `path:first-last: why`.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher
from functools import cache

from squad_fleet.core.files import Files
from squad_fleet.core.text import bullets, shorten
from squad_fleet.languages.project import searchable_text
from squad_fleet.pipeline.handoff import Handoff
from squad_fleet.pipeline.results import PLACES
from squad_fleet.pipeline.roles import ALL_ROLES, Role

_PLACE = re.compile(
    r"`?(?:\./)?(?P<path>[^:`]+)`?(?::L?(?P<span>\d{1,7}(?: ?[-\u2013] ?L?\d{1,7})?))?"
)
_ROOM = 16_000
_MOST_LINES = 200
_LINES_AROUND_ONE = 10
_LONGEST_LINE = 300

_Edit = tuple[str, int, int, int, int]
"""An opcode of difflib: its kind, a range of the old lines and a range of the new."""


@dataclass(frozen=True)
class Excerpt:
    """Some lines of a file, numbered as the `read` tool shows them."""

    path: str
    text: str


def listed_paths(handoff: Handoff, roles: Iterable[Role]) -> list[str]:
    """List the files in which these roles have named places."""
    return list(dict.fromkeys(place["path"] for place in _places(handoff, roles)))


def excerpts(handoff: Handoff, roles: Iterable[Role], files: Files) -> list[Excerpt]:
    """Read the places that these roles have named, as far as there is room.

    Those of the last role come first. A long file for which no lines are named is left out.
    """
    numbers, room, lines_of = dict[str, set[int]](), _ROOM, dict[str, list[str]]()
    for place in _places(handoff, reversed(list(roles))):
        path = place["path"]
        lines = lines_of[path] = lines_of.get(path) or _lines(files, path)
        new = set(_wanted(place, len(lines))) - numbers.get(path, set())
        if new and (size := len(_numbered(lines, new))) <= room:
            room -= size
            numbers.setdefault(path, set()).update(new)
    return [Excerpt(path, _numbered(lines_of[path], shown)) for path, shown in numbers.items()]


def renumber_places(handoff: Handoff, before: Files, after: Files) -> None:
    """Keep the listed line numbers true after an edit."""

    @cache
    def edits(path: str) -> Sequence[_Edit]:
        old, new = _lines(before, path), _lines(after, path)
        return SequenceMatcher(None, old, new).get_opcodes() if old and new and old != new else []

    def renumbered(entry: str) -> str:
        place = _PLACE.match(entry)
        if not (place and place["span"] and (found := edits(place["path"]))):
            return entry
        first, last = _span(place)
        first, last = _moved(first, found)[0], _moved(last, found)[1]
        span = f"{first}-{last}" if last > first else str(first)
        return entry[: place.start("span")] + span + entry[place.end("span") :]

    for role in ALL_ROLES:
        entries = handoff.items(role, PLACES)
        if (moved := list(map(renumbered, entries))) != entries:
            handoff.write(role, PLACES, bullets(moved))


def _places(handoff: Handoff, roles: Iterable[Role]) -> Iterator[re.Match[str]]:
    return filter(None, (_PLACE.match(it) for role in roles for it in handoff.items(role, PLACES)))


def _span(place: re.Match[str]) -> tuple[int, int]:
    numbers = list(map(int, re.findall(r"\d+", place["span"])))
    return min(numbers), max(numbers)


def _wanted(place: re.Match[str], length: int) -> range:
    if not place["span"]:
        return range(1, length + 1) if length <= _MOST_LINES else range(0)
    first, last = _span(place)
    if first == last:
        first, last = first - _LINES_AROUND_ONE, last + _LINES_AROUND_ONE
    return range(max(first, 1), min(last, length) + 1)[:_MOST_LINES]


def _lines(files: Files, path: str) -> list[str]:
    text = searchable_text(files, path)
    return [] if "\0" in text or not text else text.removesuffix("\n").split("\n")


def _numbered(lines: list[str], numbers: set[int]) -> str:
    shown = []
    for number in sorted(numbers):
        shown += ["…"] * (number - 1 not in numbers and number > 1)
        shown.append(f"{number}\t{shorten(lines[number - 1].rstrip(chr(13)), _LONGEST_LINE)}")
    return "\n".join(shown + ["…"] * (len(lines) not in numbers))


def _moved(number: int, edits: Sequence[_Edit]) -> tuple[int, int]:
    """Return the first and the last of the lines that have taken the place of a line."""
    for kind, start, end, new_start, new_end in edits:
        if start < number <= end and kind == "equal":
            return (number - start + new_start,) * 2
        if start < number <= end:
            return new_start + 1, new_end
    *_, last_line = edits[-1]
    return last_line, last_line
