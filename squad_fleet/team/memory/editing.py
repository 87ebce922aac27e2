"""Adds to a history or a decisions log, in the dialect that the file uses and without repeats."""

import re

from squad_fleet.core.escape import Markdown
from squad_fleet.core.templates import render
from squad_fleet.core.text import shorten
from squad_fleet.team.memory.decisions import decision_entry
from squad_fleet.team.memory.document import MarkdownFile
from squad_fleet.team.memory.entries import (
    DATE,
    fingerprint,
    is_date,
    read_decision_log,
    starts_entry,
)
from squad_fleet.team.memory.learnings import TeamLearning
from squad_fleet.team.memory.outline import strip_bullet

_LABEL = re.compile(r"\*\*[^*]{1,30}(?::\*\*|\*\*:)")


def statements(document: MarkdownFile) -> set[str]:
    """The fingerprint of every heading, line, bullet and paragraph, without a label before it."""
    said = []
    for block in document.blocks:
        said += [block.title, *(text for text, _ in block.pieces())]
        said += map(strip_bullet, block.lines)
    return {fingerprint(form) for text in said for form in (text, _LABEL.sub("", text, count=1))}


def with_bullets(document: MarkdownFile, day: str, texts: list[str]) -> MarkdownFile:
    """Below `## <day>`, or below `### <day>` in a file that keeps its entries in `## Learnings`."""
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


def with_decision(log: MarkdownFile, learning: TeamLearning) -> MarkdownFile:
    entries = read_decision_log(log.text)
    if entries and not any(entry.title for entry in entries):
        return with_bullets(log, learning.date, [learning.text])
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


def with_block(log: MarkdownFile, block: str, today: str) -> MarkdownFile:
    """`block` is a decision from the inbox. Its heading gets a date if it has none."""
    hashes, _, rest = block.partition(" ")
    day = "" if DATE.search(rest.partition("\n")[0]) else f"{decision_entry(block).date or today}: "
    return log.appended(f"{hashes} {day}{rest}")


def has_block(log: MarkdownFile, block: str) -> bool:
    """The same heading over other words is another decision."""
    entry = decision_entry(block)
    written = fingerprint("\n".join(f"{part.title}\n{part.body}" for part in log.blocks))
    return fingerprint(entry.title) in written and fingerprint(entry.text) in written


def decision_level(log: MarkdownFile) -> int:
    return _entry_level(log, default=3)


def _entry_level(document: MarkdownFile, default: int) -> int:
    headed = (b for b in reversed(document.blocks) if b.level in {2, 3} and starts_entry(b))
    return next((b.level for b in headed if b.level == 3 or not is_date(b.title)), default)
