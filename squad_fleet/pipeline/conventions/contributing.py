"""Shortens a repository's guide for contributors to the parts that bear on a change."""

import re
from collections.abc import Collection, Iterator
from itertools import pairwise

from squad_fleet.core.files import Files
from squad_fleet.core.text import joined_within
from squad_fleet.pipeline.conventions.reading import heading_lines, read_guide

_ROOM = 6000
_MAX_SEARCHED = 200_000
_MAX_SECTIONS = 30
_GUIDE = re.compile(r"(\.github/|docs/|)contributing(?:\.(?:md|markdown|rst|txt|adoc))?", re.I)
_FOLDERS = [".github/", "", "docs/"]
"""In the order in which GitHub looks."""
_SHORTEST_REAL_GUIDE = 300
_ABOUT_CHANGES = re.compile(
    r"(?i)styl|convention|standard|guideline|rule|test|lint|format|doc|change|commit|pull req"
    r"|patch|\b(?:prs?|ai|llms?|code(?! of)|coding)\b"
)
_FOR_PEOPLE_ONLY = re.compile(
    r"(?i)conduct|report|request|question|support|help|sponsor|donat|fund|thank|licen[sc]|securit"
    r"|communit|contact|contents|triag|issue|releas|maintainer|governance|translat|certificate"
    r"|fork|clon|install|set.?up|environment|join|feedback|\bcla\b"
)


def contributing_guide(files: Files, paths: list[str], shown: Collection[str]) -> dict[str, str]:
    """Return the guide by its path, or nothing if there is none or it is among the `shown`."""
    found = sorted(filter(None, map(_GUIDE.fullmatch, paths)), key=_place)
    texts = {it[0]: text for it in found if (text := read_guide(files, it[0]))}
    # A short one often only points to the real one.
    real = [path for path, text in texts.items() if len(text) >= _SHORTEST_REAL_GUIDE]
    path = next(iter(real or texts), None)
    return {} if path is None or texts[path] in shown else {path: _shortened(texts[path])}


def _place(guide: re.Match[str]) -> int:
    return _FOLDERS.index(guide[1].lower())


def _shortened(text: str) -> str:
    if len(text) <= _ROOM:
        return text
    sections = list(_sections(text[:_MAX_SEARCHED].split("\n")))
    wanted = [it for it in sections if _ABOUT_CHANGES.search(it[0])]
    neutral = [it for it in sections if it in wanted or not _FOR_PEOPLE_ONLY.search(it[0])]
    fits = sum(len(body) for _, body in neutral) <= _ROOM
    kept = (neutral if fits else wanted) or neutral or sections
    excerpt = joined_within([body for _, body in kept[:_MAX_SECTIONS]], _ROOM)
    return f"[Excerpts: the file has more.]\n\n{excerpt}"


def _sections(lines: list[str]) -> Iterator[tuple[str, str]]:
    """Yield the title and the whole text of each section."""
    starts = sorted({0, *heading_lines(lines)})
    for start, stop in pairwise([*starts, len(lines)]):
        yield lines[start], "\n".join(lines[start:stop]).strip("\n")
