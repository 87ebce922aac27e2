"""Takes a pull request template apart into its sections, and makes their text harmless."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

from squad_fleet.core.escape import fenced, inert, one_line, printable
from squad_fleet.core.markdown import PARSER, plain, split_at_fences

BOX = re.compile(r"(?<![^\s|>])\[(?: ?[xX✓✔] ?| ?)\](?![(\[:])")
"""A check box, ticked or not."""

# Code comes first, since a comment's opener means nothing there. An open comment hides the rest.
_CODE_OR_COMMENT = re.compile(
    r"^ *(?P<fence>```+|~~~+)[^`\n]*\n.*?^ *(?P=fence)|`[^`\n]+`"
    r"|(?P<own_line>^ *)?<!--(?P<comment>.*?)(?:-->|\Z)(?(own_line)(?: *\n)?)"
    r"|^\[(?://|comment)\]: (?:#|<>) (?P<aside>[^\n]*)\n?",
    re.DOTALL | re.MULTILINE,
)
# Many templates have a line in bold, or in italics with a colon, for a heading.
_EMPHASIZED_LINE = re.compile(
    r"(?:(?:\d+\. )?(\*\*|__)(?P<bold>[^*\n]{2,120})\1(?: *[*_]?\(.*\)[*_]?)?:?"
    r"|([*_])(?P<italic>[^*_\n]{2,80}):\3) *"
)
_CLOSES = (
    r"(?:[^:\n]{1,60}: *)?[*_`]*(?:(?:clos|fix|resolv)(?:e[sd]?)?[/, ]*){1,3}(?:issue)?[:*_ ]*"
)
_EMPTY_ITEM = r" *(?:[-*+]|\d+\.) *(?:\.{3}|…)? *$"
# A line on which to name the issue, or an empty item of a list.
_PLACEHOLDER = re.compile(
    rf"^(?:[ >*_+-]*+(?:\[ \] *)?{_CLOSES}[(\[<{{]? ?[\w./-]*#"
    rf"|[ >*_+-]*+{_CLOSES}(?:[<\[({{]|https?://|GH-|$)|{_EMPTY_ITEM}).*\n?",
    re.IGNORECASE | re.MULTILINE,
)
_LABEL_LEVEL = 7


@dataclass(frozen=True)
class FormSection:
    """A heading of a template and what follows it. What precedes the first has no heading."""

    heading: str
    """As it is written."""
    title: str
    level: int
    body: str
    """Without comments, placeholders, ticks, mentions or closing keywords."""
    asks: str
    """Its comments and its text, on one line."""


def split_sections(text: str) -> list[FormSection]:
    """Split a template at its headings."""
    visible, comments = _without_comments(printable(text).replace("\xa0", " "))
    visible += "\n\n</details>" * (visible.count("<details") - visible.count("</details"))
    lines = visible.split("\n")
    headings = [(0, 0, "", 0), *_headings(lines)]
    ends = [start for start, *_ in headings[1:]] + [len(lines)]
    sections = []
    for (start, stop, title, level), end in zip(headings, ends, strict=True):
        body = _harmless("\n".join(lines[stop:end]))
        # A comment on a line of its own is counted to the line before it.
        asks = [comment for line, comment in comments if start <= line < end]
        heading = _disarmed("\n".join(lines[start:stop]).rstrip())
        sections.append(FormSection(heading, title, level, body, one_line(" ".join([*asks, body]))))
    return sections


def _without_comments(text: str) -> tuple[str, list[tuple[int, str]]]:
    """Return the text that is shown, and each comment with the number of its line in that."""
    shown, comments, position, line = [], [], 0, 0
    for found in _CODE_OR_COMMENT.finditer(text):
        if (comment := found["aside"] or found["comment"]) is not None:
            shown.append(text[position : found.start()])
            line, position = line + shown[-1].count("\n"), found.end()
            comments.append((line - found[0].endswith("\n"), comment))
    return "".join([*shown, text[position:]]), comments


def _headings(lines: list[str]) -> Iterator[tuple[int, int, str, int]]:
    """Yield each heading's first line, the line after it, its title and its level."""
    tokens = PARSER.parse("\n".join(lines))
    for token, inline in pairwise(tokens):
        if token.level or not token.map:
            continue
        start, stop = token.map
        if token.type == "heading_open" and not BOX.search(inline.content):
            yield start, stop, plain(inline.content), int(token.tag[1])
        elif token.type == "paragraph_open" and (label := _EMPHASIZED_LINE.fullmatch(lines[start])):
            title = plain(label["bold"] or label["italic"]).strip(": ")
            if not (title.endswith((".", "!")) or BOX.search(lines[start])):
                yield start, start + 1, title, _LABEL_LEVEL
        elif token.type == "paragraph_open" and lines[start].rstrip().endswith(":"):
            following = next(filter(None, lines[start + 1 : start + 3]), "")
            if re.match(_EMPTY_ITEM, following) and not BOX.search(lines[start]):
                yield start, start + 1, plain(lines[start]).strip(": "), _LABEL_LEVEL


def _harmless(body: str) -> str:
    """Untick the boxes, drop the placeholders, and close what is left open."""
    blocks = (
        _PLACEHOLDER.sub("", BOX.sub("[ ]", block)).strip("\n")
        if language is None
        else fenced(block, language)
        for block, language in split_at_fences(body)
    )
    text = re.sub(r"\n\s*\n", "\n\n", "\n\n".join(blocks)).strip("\n").rstrip()
    return _disarmed(text)


def _disarmed(text: str) -> str:
    return inert(text).replace("<!--", "<\u200b!--")
