"""Cuts a Markdown log at its headings and bullets.

Logs grow to megabytes and are read for every question, which a full parser is too slow for.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

BULLET = re.compile(r" ?(?:[-*+]|\d{1,9}[.)])[ \t]+(?:\[[ xX]\] )?")
_HEADING = re.compile(r" {0,3}(#{1,6})[ \t]+(.*)")
_FENCE = re.compile(r"\s*(`{3,}(?!.*`)|~{3,})")
_RULE = re.compile(r"(?:[-*_] ?){3,}")


@dataclass
class OutlineBlock:
    """A heading and the lines up to the next one. Comments and rules are left out."""

    title: str
    level: int
    line: int
    """The index of the heading's line."""
    lines: list[str] = field(default_factory=list)
    """A code fence counts as one line."""

    @property
    def body(self) -> str:
        return "\n".join(self.lines).strip()

    def pieces(self) -> Iterator[tuple[str, bool]]:
        """Each top-level bullet and paragraph, and whether it is a bullet."""
        piece: list[str] = []
        is_bullet, after_gap = False, True
        for line in self.lines:
            bullet = BULLET.match(line)
            is_new_paragraph = after_gap and line and line[0] not in " \t`~"
            if bullet or is_new_paragraph or line.startswith("📌") or (line and not piece):
                if piece:
                    yield "\n".join(piece).strip(), is_bullet
                piece, is_bullet = [line[bullet.end() :] if bullet else line], bool(bullet)
            elif line:
                piece.append(line)
            after_gap = not line
        if piece:
            yield "\n".join(piece).strip(), is_bullet


def outline(text: str) -> list[OutlineBlock]:
    """The first block holds what stands above the first heading."""
    blocks = [OutlineBlock("", 0, 0)]
    for index, line in _lines(text):
        if "#" in line[:4] and "\n" not in line and (heading := _HEADING.match(line)):
            blocks.append(OutlineBlock(heading[2].strip(), len(heading[1]), index))
        else:
            blocks[-1].lines.append("" if _RULE.fullmatch(line) else line)
    return blocks


def strip_bullet(line: str) -> str:
    line = line.strip()
    bullet = BULLET.match(line)
    return line[bullet.end() :] if bullet else line


def _lines(text: str) -> Iterator[tuple[int, str]]:
    lines = [line.rstrip() for line in text.split("\n")]
    index = lines.index("---", 1) + 1 if _has_front_matter(lines) else 0
    # One that is never closed is ordinary text, or it would hide all that is appended later.
    unclosed: set[str] = set()
    while index < len(lines):
        start = index
        opener = _opener(lines[start])
        if opener and opener[0] not in unclosed:
            end = _end(lines, start, opener)
            if end is None:
                unclosed.add(opener[0])
            index = end or start
        if opener != "<!--" or "<" in unclosed:
            yield start, "\n".join(lines[start : index + 1])
        index += 1


def _has_front_matter(lines: list[str]) -> bool:
    return lines[0] == "---" and "---" in lines[1:] and bool(re.match(r"\w+:", lines[1]))


def _opener(line: str) -> str:
    if line.lstrip().startswith("<!--"):
        return "<!--"
    fence = _FENCE.match(line)
    return fence[1] if fence else ""


def _end(lines: list[str], start: int, opener: str) -> int | None:
    if opener == "<!--":
        return next((i for i in range(start, len(lines)) if "-->" in lines[i]), None)
    below = ((i, lines[i].strip()) for i in range(start + 1, len(lines)))
    return next((i for i, line in below if line.startswith(opener) and len(set(line)) == 1), None)
