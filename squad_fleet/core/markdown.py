"""The structure of a Markdown file: its sections, tables, list items and code fences."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from markdown_it import MarkdownIt
from markdown_it.token import Token

PARSER = MarkdownIt("commonmark").enable(["table", "strikethrough"])
# Pasted text often has a no-break space after a marker, which would hide the item or heading.
_PASTED_SPACE = re.compile(r"^([ \t]*(?:[-*+]|\d+[.)]|#+))[\xa0\u202f]", re.MULTILINE)


@dataclass(frozen=True)
class MarkdownTable:
    """A table, with the line of its header and of each row."""

    header: list[str]
    rows: list[list[str]]
    """The Markdown of each cell; empty rows are left out."""
    line: int
    row_lines: list[int]

    def column(self, *names: str) -> int | None:
        """Find the column headed by the earliest of `names`, whatever its case and decoration."""
        headings = [words(plain(heading)) for heading in self.header]
        return next((headings.index(words(n)) for n in names if words(n) in headings), None)


@dataclass(frozen=True)
class ListItem:
    """An item of a list. One that is not nested has depth 1."""

    text: str
    """The Markdown of the item's first paragraph."""
    depth: int
    line: int


@dataclass(frozen=True)
class CodeFence:
    """A fenced block of code."""

    language: str
    text: str
    line: int
    """Where `text` starts."""


@dataclass
class Section:
    """A heading and what follows it up to the next heading of any level. Lines count from 1."""

    title: str
    level: int
    line: int
    body: str = ""
    tables: list[MarkdownTable] = field(default_factory=list)
    items: list[ListItem] = field(default_factory=list)
    fences: list[CodeFence] = field(default_factory=list)
    children: list["Section"] = field(default_factory=list)

    def walk(self) -> Iterator["Section"]:
        """Yield this section and all below it, in the order of the document."""
        yield self
        for child in self.children:
            yield from child.walk()

    def find(self, *titles: str) -> "Section | None":
        """Find the first section at or below this one that has one of these titles."""
        wanted = {words(title) for title in titles}
        return next((section for section in self.walk() if words(section.title) in wanted), None)

    @property
    def text(self) -> str:
        """The body with every subsection."""
        below = (f"{'#' * child.level} {child.title}\n\n{child.text}" for child in self.children)
        return "\n\n".join(filter(None, [self.body, *below])).strip("\n")


def parse(text: str) -> Section:
    """Parse a whole document into an untitled section of level 0."""
    text = _PASTED_SPACE.sub(r"\1 ", text)
    tokens = PARSER.parse(text)
    lines = text.split("\n")
    path = [Section("", 0, 0)]
    body_start = depth = 0
    for index, token in enumerate(tokens):
        start, end = token.map or (0, 0)
        section = path[-1]
        depth += {"list_item_open": 1, "list_item_close": -1}.get(token.type, 0)
        # Underlined headings are left alone: in these files `---` under text is meant as a rule.
        if token.type == "heading_open" and token.level == 0 and token.markup.startswith("#"):
            section.body = "\n".join(lines[body_start:start]).strip("\n")
            heading = Section(_plain(tokens[index + 1]), len(token.markup), start + 1)
            path = [above for above in path if above.level < heading.level]
            path[-1].children.append(heading)
            path.append(heading)
            body_start = end
        elif token.type == "table_open":
            section.tables.append(_table(tokens, index, start + 1))
        elif token.type == "paragraph_open" and section.tables and lines[start].startswith("|"):
            section.tables[-1] = _continued(section.tables[-1], lines[start:end], start + 1)
        elif token.type == "list_item_open" and tokens[index + 1].nesting == 1:
            section.items.append(ListItem(tokens[index + 2].content, depth, start + 1))
        elif token.type == "fence":
            section.fences.append(CodeFence(_language(token), token.content, start + 2))
    path[-1].body = "\n".join(lines[body_start:]).strip("\n")
    return path[0]


def plain(inline_markdown: str) -> str:
    """Return the text that a reader sees, without emphasis, backticks or link targets."""
    return _plain(PARSER.parseInline(inline_markdown)[0])


def words(text: str) -> str:
    """Reduce a heading or name to lower-case words, for comparing."""
    return " ".join(re.findall(r"[^\W_]+", text.casefold()))


def split_at_fences(text: str) -> Iterator[tuple[str, str | None]]:
    """Yield each top-level code fence with its language, and the text between them with None."""
    lines, position = text.split("\n"), 0
    for token in PARSER.parse(text):
        if token.type == "fence" and token.level == 0 and token.map:
            yield "\n".join(lines[position : token.map[0]]), None
            yield token.content, _language(token)
            position = token.map[1]
    yield "\n".join(lines[position:]), None


def _language(fence: Token) -> str:
    return fence.info.strip().partition(" ")[0].lower()


def _plain(inline: Token) -> str:
    shown = (
        " " if part.type.endswith("break") else part.content
        for part in inline.children or []
        if part.type != "html_inline"
    )
    return "".join(shown).strip()


def _table(tokens: list[Token], index: int, line: int) -> MarkdownTable:
    rows: list[list[str]] = []
    while (token := tokens[index]).type != "table_close":
        if token.type == "tr_open":
            rows.append([])
        elif token.type == "inline":
            rows[-1].append(token.content.strip())
        index += 1
    filled = {number: row for number, row in enumerate(rows[1:], line + 2) if any(row)}
    return MarkdownTable(rows[0], list(filled.values()), line, list(filled))


def _continued(table: MarkdownTable, lines: list[str], line: int) -> MarkdownTable:
    """Add the rows that an empty line has cut off from the table."""
    head = ["|a" * len(table.header) + "|", "|-" * len(table.header) + "|"]
    more = _table(PARSER.parse("\n".join([*head, *lines])), 0, line - len(head))
    return replace(table, rows=table.rows + more.rows, row_lines=table.row_lines + more.row_lines)
