"""Reads a history or a decisions log as entries, in whichever dialect it is written.

An entry is a titled block with its subsections or, below a heading that only groups (a bare date,
`Learnings`), each bullet or table row. Logs grow to megabytes and are read for every question, so
they are cut by the line scanner, not by the full parser.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from squad_fleet.core.markdown import parse, words
from squad_fleet.core.markdown_lines import scan_lines
from squad_fleet.core.text import shorten

BULLET = re.compile(r" ?(?:[-*+]|\d{1,9}[.)])[ \t]+(?:\[[ xX]\] )?")
_RULE = re.compile(r"(?:[-*_] ?){3,}")

DATE = re.compile(r"(?<!\d)\d{4}-[01]\d-[0-3]\d(?!\d)")
_TIMESTAMP = re.compile(r"[(\[]?\d{4}-[\dX]{2}-[\dX]{2}(?:[T ]\d[\d:.+-]*Z?)?[)\]]?", re.IGNORECASE)
_DATED_LINE = re.compile(rf"\W{{0,4}}{DATE.pattern}")
_NUMBERED = re.compile(r"\W*(?:(?:ADR|DEC|AD|D|Decision)[- #]*\d|Decision\s*[:—–]\s*\S)", re.I)
_BYLINE = re.compile(r"[-* ]*\*\*(?:by|author|agent|date|what|decided by|decision maker)\**:", re.I)
_STATED_DATE = re.compile(r"(?:^[-*+ \t]{0,9}|\*\*)date[* ]{0,3}:(.*)", re.I | re.MULTILINE)
_GROUP_TITLE = re.compile(
    r"(?:(?:active|recent|archived?|older|past|team|squad|project|session) )*"
    r"(?:decisions?(?= log)|decisions|learnings|history|updates|archive|sessions)(?: log)?"
)
_BACKGROUND_TITLE = re.compile(r"(?:project|core) context|governance|format|template")
_SUBSECTION = re.compile(
    r"(?:key )?(?:context|problem|decisions?|rationale|why|what|consequences|impact|status|summary"
    r"|implementation|alternatives(?: considered)?|trade offs|outcome|references|next steps)"
)
_PLACEHOLDER = re.compile(
    r"[\W_]*(?:(?:no|none|nothing)\b.{0,60}\byet(?:[.!_*)].{0,80})?|none|empty)?[\W_]{0,9}", re.I
)


@dataclass(slots=True)
class MemoryEntry:
    """One thing that was learned or decided."""

    title: str
    """The heading without its date. Empty for a bullet."""
    text: str
    date: str = ""
    layer: str = "project"
    is_background: bool = False
    """Lasting context, such as the stack: searched, but not counted as something learned."""

    @property
    def content(self) -> str:
        """The title and the text, which is what a search looks through."""
        return f"{self.title}\n{self.text}".strip()

    @property
    def shown(self) -> str:
        """The entry as a prompt has it, led by its date and any layer but the project's."""
        origin = "" if self.layer == "project" else f", {self.layer}"
        return f"({self.date or 'undated'}{origin}) {self.content}".replace("\u200b", "")

    @property
    def headline(self) -> str:
        """The first line of `shown`, shortened."""
        return shorten(self.shown.partition("\n")[0], 160)

    def field(self, name: str) -> str:
        """Return the value of a line such as `**Affects:** web, api`, or an empty string."""
        label = rf"^[-*+ \t]*{re.escape(name)}[* ]*:\**(.*)"
        found = re.search(label, self.text, re.IGNORECASE | re.MULTILINE)
        return found[1].strip() if found else ""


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
        """The text below the heading."""
        return "\n".join(self.lines).strip()

    def pieces(self) -> Iterator[tuple[str, bool]]:
        """Yield each top-level bullet and paragraph, and whether it is a bullet."""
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


def read_history(text: str, layer: str = "project") -> list[MemoryEntry]:
    """Parse a member's `history.md`, with its background entries."""
    return list(_entries(outline(text), layer, is_history=True))


def read_decision_log(text: str, layer: str = "project") -> list[MemoryEntry]:
    """Parse `decisions.md`, leaving out background such as its rules of governance."""
    entries = _entries(outline(text), layer, is_history=False)
    return [entry for entry in entries if not entry.is_background]


def project_first(entries: list[MemoryEntry]) -> list[MemoryEntry]:
    """Put the project's entries before the global ones, and otherwise keep their order."""
    return sorted(entries, key=lambda entry: entry.layer != "project")


def outline(text: str) -> list[OutlineBlock]:
    """Cut a text at its headings. The first block holds what stands above the first heading."""
    lines = _blank_front_matter([line.rstrip() for line in text.split("\n")])
    prose = ["" if _RULE.fullmatch(line) else line for line in lines]
    blocks, position = [OutlineBlock("", 0, 0)], 0
    for span in scan_lines(lines):
        blocks[-1].lines += prose[position : span.start]
        if span.kind == "heading":
            blocks.append(OutlineBlock(span.title, span.level, span.start))
        elif span.kind == "fence":
            blocks[-1].lines.append("\n".join(lines[span.start : span.stop]))
        position = span.stop
    blocks[-1].lines += prose[position:]
    return blocks


def titled_entry(
    block: OutlineBlock, parts: list[OutlineBlock], layer: str, date: str = ""
) -> MemoryEntry:
    """Join a block and its subsections into one entry. `date` serves if it states none."""
    below = (f"{'#' * part.level} {part.title}\n{part.body}" for part in parts)
    text = "\n\n".join([block.body, *below]).strip()
    stated = _STATED_DATE.search(text)
    date = _date_in(block.title) or _date_in(stated[1] if stated else "") or date
    return MemoryEntry(_strip_date(block.title), text, date, layer)


def starts_entry(block: OutlineBlock) -> bool:
    """Tell whether a block announces an entry: by a date, a number or a line like `**By:**`."""
    has_byline = any(_BYLINE.match(line) for line in block.body.split("\n", 3)[:3])
    return has_byline or bool(_TIMESTAMP.search(block.title) or _NUMBERED.match(block.title))


def is_date(title: str) -> bool:
    """Tell whether a heading holds a date and no other word."""
    return bool(_TIMESTAMP.search(title)) and not words(_strip_date(title))


def fingerprint(text: str) -> str:
    """Normalise a text, so that differences of case, spacing and decoration vanish."""
    return " ".join(re.sub(r"[\\`*#](?<!\w#)|\u200b", "", text.casefold()).split()).rstrip(".")


def strip_bullet(line: str) -> str:
    """Remove a line's indentation, list marker and check box."""
    line = line.strip()
    bullet = BULLET.match(line)
    return line[bullet.end() :] if bullet else line


def _blank_front_matter(lines: list[str]) -> list[str]:
    if lines[0] == "---" and "---" in lines[1:] and re.match(r"\w+:", lines[1]):
        stop = lines.index("---", 1) + 1
        return [""] * stop + lines[stop:]
    return lines


def _strip_date(title: str) -> str:
    return _TIMESTAMP.sub("", title, count=1).strip(" :—–-*")


def _entries(blocks: list[OutlineBlock], layer: str, *, is_history: bool) -> Iterator[MemoryEntry]:
    index, day = 0, OutlineBlock("", 0, 0)
    while index < len(blocks):
        block = blocks[index]
        if is_date(block.title) or block.level <= day.level:
            day = block if is_date(block.title) else OutlineBlock("", 0, 0)
        date = _date_in(day.title)
        if _is_group_heading(blocks, index, is_history):
            yield from _entries_in_group(block, layer, _date_in(block.title) or date, is_history)
            index += 1
        else:
            end = _end_of_entry(blocks, index)
            entry = titled_entry(block, blocks[index + 1 : end], layer, date)
            if entry.text or starts_entry(block):
                yield entry
            index = end


def _is_group_heading(blocks: list[OutlineBlock], index: int, is_history: bool) -> bool:
    block = blocks[index]
    if block.level == 0 or _has_group_title(block) or words(block.title) == "context":
        return True
    if is_date(block.title):
        return not _BYLINE.match(block.body)
    if is_history and block.level == index == 1:
        return True
    if is_history and block.level == 2 and all(bullet for _, bullet in block.pieces()):
        return not _BYLINE.match(block.body)
    if starts_entry(block):
        return False
    following = blocks[index + 1 : index + 2]
    return (block.level == 1 and index == 1) or any(
        below.level > block.level
        and (starts_entry(below) or not (block.body or _SUBSECTION.fullmatch(words(below.title))))
        for below in following
    )


def _has_group_title(block: OutlineBlock) -> bool:
    title = words(block.title)
    return bool(_GROUP_TITLE.fullmatch(title) or _BACKGROUND_TITLE.fullmatch(title))


def _end_of_entry(blocks: list[OutlineBlock], start: int) -> int:
    level = blocks[start].level
    # A document pasted into a log keeps its own headings, which may outrank the entry's.
    is_pasted = False
    for index in range(start + 1, len(blocks)):
        block = blocks[index]
        if starts_entry(block) and (block.level <= 3 or block.level <= level):
            return index
        if block.level > level:
            continue
        is_part = _SUBSECTION.fullmatch(words(block.title))
        is_pasted = is_pasted or (block.level < level and bool(is_part))
        if _has_group_title(block) or block.level == 1 or not (is_part or is_pasted):
            return index
    return len(blocks)


def _entries_in_group(
    block: OutlineBlock, layer: str, date: str, is_history: bool
) -> Iterator[MemoryEntry]:
    name = words(block.title)
    is_background = bool(_BACKGROUND_TITLE.fullmatch(name)) or name == "context"
    is_untitled = block.level < 2 or is_background or _has_group_title(block)
    title = "" if is_untitled else _strip_date(block.title)
    takes_prose = bool(date) or (is_history and block.level > 1)
    for text, is_bullet in block.pieces():
        if text.startswith("|") and (rows := list(_table_rows(text))):
            for row in rows:
                yield MemoryEntry(title, row, date or _date_in(row), layer, is_background)
            continue
        is_entry = is_bullet or takes_prose or text.startswith("📌") or _DATED_LINE.match(text)
        if is_entry and text and (date or not _PLACEHOLDER.fullmatch(text)):
            yield MemoryEntry(title, text, date or _date_in(text), layer, is_background)


def _table_rows(text: str) -> Iterator[str]:
    for table in parse(text).tables:
        for row in table.rows:
            cells = [(name, cell) for name, cell in zip(table.header, row, strict=True) if cell]
            if not all(_PLACEHOLDER.fullmatch(cell) for _, cell in cells):
                yield "; ".join(f"{name}: {cell}" for name, cell in cells)


def _date_in(text: str) -> str:
    found = DATE.search(text)
    return found[0] if found else ""
