"""A fast scanner that finds the headings, code fences and comments among lines of Markdown.

It is for files that grow to megabytes or are edited by line. For tables, lists and inline markup,
use the full parser in `core.markdown`.
"""

import re
from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

_COMMENT = "<!--"
_HEADING = re.compile(r" {0,3}(#{1,6})\s+(.*)")
_OPENER = re.compile(rf"\s*(`{{3,}}(?!.*`)|~{{3,}}|{_COMMENT})")
_OPENER_AT_MARGIN = re.compile(r"(`{3,}|~{3,})")


class MarkdownSpan(NamedTuple):
    """A heading, fence or comment, which takes up `lines[start:stop]`."""

    kind: Literal["heading", "fence", "comment"]
    start: int
    stop: int
    level: int = 0
    title: str = ""


def scan_lines(lines: Sequence[str], *, margin_only: bool = False) -> Iterator[MarkdownSpan]:
    """Yield each heading, fence and comment in order. What lies between them is plain text.

    A fence or comment that is never closed is plain text too, or it would hide all that is
    appended later.

    People indent fences under bullets, so any indentation counts by default. `margin_only` is for
    a file that embeds foreign text, where a quoted diff or docstring must not end the fence around
    it: only fence marks in the first column count, whatever follows them, and no comments.
    """
    opening = _OPENER_AT_MARGIN if margin_only else _OPENER
    unclosed: tuple[str, ...] = ()  # searching for their ends again would take quadratic time
    stop = 0
    for start, line in enumerate(lines):
        if start < stop:
            continue
        if heading := _HEADING.match(line):
            yield MarkdownSpan("heading", start, start + 1, len(heading[1]), heading[2].strip())
        elif (opener := opening.match(line)) and not opener[1].startswith(unclosed):
            if (last := _closing_line(lines, start, opener[1], margin_only)) is None:
                unclosed += (opener[1],)
            else:
                stop = last + 1
                yield MarkdownSpan("comment" if opener[1] == _COMMENT else "fence", start, stop)


def _closing_line(lines: Sequence[str], start: int, opener: str, margin_only: bool) -> int | None:
    if opener == _COMMENT:
        return next((index for index in range(start, len(lines)) if "-->" in lines[index]), None)
    for index in range(start + 1, len(lines)):
        line = lines[index].rstrip(" \t") if margin_only else lines[index].strip()
        if line.startswith(opener) and not line.strip("`~"):
            return index
    return None
