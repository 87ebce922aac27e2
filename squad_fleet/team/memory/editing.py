"""Adds to a history or a decisions log, in the dialect that the file uses and without repeats."""

import re
from dataclasses import dataclass
from functools import cached_property

from squad_fleet.core.escape import Markdown
from squad_fleet.core.files import decode
from squad_fleet.core.markdown import words
from squad_fleet.core.templates import render
from squad_fleet.core.text import shorten
from squad_fleet.team.memory.decisions import decision_entry
from squad_fleet.team.memory.entries import (
    DATE,
    OutlineBlock,
    fingerprint,
    is_date,
    outline,
    read_decision_log,
    starts_entry,
    strip_bullet,
)
from squad_fleet.team.memory.learnings import TeamLearning

_LABEL = re.compile(r"\*\*[^*]{1,30}(?::\*\*|\*\*:)")


@dataclass(frozen=True)
class MarkdownFile:
    """A file that belongs to the user: edited by line, and otherwise kept byte for byte."""

    data: bytes
    name: str
    """What an error calls the file."""

    @cached_property
    def text(self) -> str:
        """The decoded content."""
        return decode(self.data, self.name)

    @cached_property
    def blocks(self) -> list[OutlineBlock]:
        """The content, cut at its headings."""
        return outline(self.text)

    def section(self, title: str) -> range | None:
        """Find the lines of the last second-level section with this title."""
        tops = [block for block in self.blocks if block.level in {1, 2}]
        ends = [block.line for block in tops[1:]] + [len(self._lines)]
        spans = (
            range(block.line, end)
            for block, end in reversed(list(zip(tops, ends, strict=False)))
            if block.level == 2 and words(block.title) == words(title)
        )
        return next(spans, None)

    def appended(self, text: str, *, joined: bool = False) -> "MarkdownFile":
        """Return a copy that ends with `text`, after a blank line unless it is `joined`."""
        return self.replaced(range(len(self._lines), len(self._lines)), text, joined=joined)

    def replaced(self, lines: range, text: str, *, joined: bool = False) -> "MarkdownFile":
        """Return a copy with `text` in place of `lines`, in the file's own line endings."""
        above, below = self._lines[: lines.start], self._lines[lines.stop :]
        newline = found[0] if (found := re.search(rb"\r\n|\r|\n", self.data)) else b"\n"
        gap = b""
        if above and text:
            gap += newline * (not above[-1].endswith((b"\n", b"\r")))
            gap += newline * (bool(above[-1].strip()) and not joined)
        new = (text + "\n" * (1 + bool(below)) if text else "").encode().replace(b"\n", newline)
        return MarkdownFile(b"".join([*above, gap, new, *below]), self.name)

    @cached_property
    def _lines(self) -> list[bytes]:
        return self.data.splitlines(keepends=True)


def fingerprints_in(document: MarkdownFile) -> set[str]:
    """Fingerprint every heading, line, bullet and paragraph, with and without its label."""
    texts = []
    for block in document.blocks:
        texts += [block.title, *(text for text, _ in block.pieces())]
        texts += map(strip_bullet, block.lines)
    return {fingerprint(form) for text in texts for form in (text, _LABEL.sub("", text, count=1))}


def append_bullets(document: MarkdownFile, day: str, texts: list[str]) -> MarkdownFile:
    """Add bullets below a heading for the day.

    That is `## <day>`, or `### <day>` in a file that keeps its entries in `## Learnings`.
    """
    has_days = any(block.level == 2 and is_date(block.title) for block in document.blocks)
    section = None if has_days else document.section("Learnings")
    is_nested = bool(section) or (not has_days and _entry_level(document, default=2) == 3)
    bullets = "\n".join(f"- {text}" for text in texts)
    last = [b for b in document.blocks if not section or b.line in section][-1]
    is_same_day = last.title == day and all(is_bullet for _, is_bullet in last.pieces())
    added = bullets if is_same_day else f"{'###' if is_nested else '##'} {day}\n\n{bullets}"
    if section:
        return document.replaced(range(section.stop, section.stop), added, joined=is_same_day)
    return document.appended(added, joined=is_same_day)


def append_decision(log: MarkdownFile, learning: TeamLearning) -> MarkdownFile:
    """Add a learning to the log as a titled decision, or as a bullet if all others are."""
    entries = read_decision_log(log.text)
    if entries and not any(entry.title for entry in entries):
        return append_bullets(log, learning.date, [learning.text])
    block = render(
        "team",
        "decision",
        day=Markdown(learning.date),
        title=Markdown(shorten(learning.text, 80)),
        what=Markdown(learning.text),
        by=Markdown(learning.role or "Squad"),
        why="",
        affects=(),
    )
    return log.appended("#" * decision_level(log) + block.lstrip("#"))


def append_inbox_decision(log: MarkdownFile, block: str, today: str) -> MarkdownFile:
    """Add a decision from the inbox to the log. Its heading gets a date if it has none."""
    hashes, _, rest = block.partition(" ")
    day = "" if DATE.search(rest.partition("\n")[0]) else f"{decision_entry(block).date or today}: "
    return log.appended(f"{hashes} {day}{rest}")


def has_inbox_decision(log: MarkdownFile, block: str) -> bool:
    """Tell whether the log holds a decision. Its heading over other words is another one."""
    entry = decision_entry(block)
    written = fingerprint("\n".join(f"{part.title}\n{part.body}" for part in log.blocks))
    return fingerprint(entry.title) in written and fingerprint(entry.text) in written


def decision_level(log: MarkdownFile) -> int:
    """Return the heading level at which the log writes its decisions."""
    return _entry_level(log, default=3)


def _entry_level(document: MarkdownFile, default: int) -> int:
    headed = (b for b in reversed(document.blocks) if b.level in {2, 3} and starts_entry(b))
    return next((b.level for b in headed if b.level == 3 or not is_date(b.title)), default)
