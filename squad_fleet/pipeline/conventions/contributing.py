"""Shortens a repository's guide for contributors to the parts that bear on a change."""

import re
from collections.abc import Collection, Iterator
from itertools import pairwise

from squad_fleet.core.files import Files
from squad_fleet.core.text import joined_within
from squad_fleet.pipeline.conventions.reading import heading_lines, read_guide

_MOST_ROOM = 6000
_LEAST_ROOM = 1500
_MAX_SEARCHED = 200_000
_LEAST_FOR_A_SECTION = 300
_GUIDE = re.compile(r"(\.github/|docs/|)contributing(?:\.(?:md|markdown|rst|txt|adoc))?", re.I)
_FOLDERS = [".github/", "", "docs/"]
"""In the order in which GitHub looks."""
_SHORTEST_REAL_GUIDE = 300
_ABOUT_CHANGES = re.compile(
    r"(?i)\b(?:styl|convention|standard|guideline|rule|test|lint|format|doc(?!ker)|change|commit"
    r"|pull req|patch)|\b(?:prs?|ai|llms?|code(?! of)|coding)\b"
)
_FOR_PEOPLE_ONLY = re.compile(
    r"(?i)conduct|report|request|question|support|help|sponsor|donat|fund|thank|licen[sc]|securit"
    r"|communit|contact|contents|triag|issue|releas|maintainer|governance|translat|certificate"
    r"|fork|clon|install|set.?up|environment|join|feedback|\bcla\b"
)


def contributing_guide(
    files: Files, paths: list[str], shown: Collection[str], room: int
) -> dict[str, str]:
    """Return the guide by its path, or nothing if there is none or it is among the `shown`.

    It gets only a part of what those texts leave of `room`.
    """
    room = max(_LEAST_ROOM, min(_MOST_ROOM, room - sum(map(len, shown))))
    found = sorted(filter(None, map(_GUIDE.fullmatch, paths)), key=_place)
    texts = {it[0]: text for it in found if (text := read_guide(files, it[0]))}
    # A short one often only points to the real one.
    real = [path for path, text in texts.items() if len(text) >= _SHORTEST_REAL_GUIDE]
    path = next(iter(real or texts), None)
    return {} if path is None or texts[path] in shown else {path: _shortened(texts[path], room)}


def _place(guide: re.Match[str]) -> int:
    return _FOLDERS.index(guide[1].lower())


def _shortened(text: str, room: int) -> str:
    if len(text) <= room:
        return text
    sections = list(_sections(text[:_MAX_SEARCHED].split("\n")))
    wanted = [it for it in sections if _ABOUT_CHANGES.search(it[0])]
    neutral = [it for it in sections if it in wanted or not _FOR_PEOPLE_ONLY.search(it[0])]
    fits = sum(len(body) for _, body in neutral) <= room
    kept = (neutral if fits else wanted) or neutral or sections
    excerpt = joined_within([body for _, body in kept[: room // _LEAST_FOR_A_SECTION]], room)
    return f"[Excerpts: the file has more.]\n\n{excerpt}"


def _sections(lines: list[str]) -> Iterator[tuple[str, str]]:
    """Yield the title and the whole text of each section."""
    starts = sorted({0, *heading_lines(lines)})
    for start, stop in pairwise([*starts, len(lines)]):
        yield lines[start], "\n".join(lines[start:stop]).strip("\n")
