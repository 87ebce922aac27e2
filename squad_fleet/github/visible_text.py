"""The text of a body as a reader of the rendered page sees it.

Whoever labels an issue vouches for what they saw. So the body is rendered, and the text is taken
from the result: what a browser would not show cannot reach the model.
"""

import re
import unicodedata
from html.parser import HTMLParser

from markdown_it import MarkdownIt
from markdown_it.rules_core import StateCore

from squad_fleet.core.escape import fenced, printable

_PHANTOM = re.compile(r"\\[hv]?phantom\s*\{[^$]*")
_HIDDEN_TAGS = {"script", "style", "template", "noscript", "svg", "math", "video", "audio", "rp"}
_MARKUP = {"code": "`", "strong": "**", "b": "**", "em": "*", "i": "*", "s": "~~", "del": "~~"}
_BLOCKS = {"p", "div", "blockquote", "table", "details", "summary", "hr", "dl", "dt", "dd"}
_HEADING = re.compile(r"h[1-6]")
_DRAWN = {"mermaid", "math", "geojson", "topojson", "stl"}
"""Code that GitHub shows as a picture, and not as its source."""
# Letters and marks that draw nothing; the format characters are found by their category.
_BLANK = re.compile(
    "[\u034f\u115f\u1160\u17b4\u17b5\u180b-\u180f\u2800\u3164\ufe00-\ufe0f\uffa0"
    "\U000e0000-\U000e0fff]"
)
_FOOTNOTE = re.compile(r"^[ \t]*(\[\^[^\]\s]+\]):", re.MULTILINE)


def visible_text(body: str) -> str:
    """Return Markdown without comments, link definitions and titles, alt text or attributes."""
    text = _html_to_markdown(_RENDERER.render(body, {"shown": ""}))
    if "[^" in text:
        text = _html_to_markdown(_RENDERER.render(body, {"shown": text}))
    return visible_line(text).strip()


def visible_line(text: str) -> str:
    """Remove the characters that draw nothing. That is all for a title, which is not rendered."""
    shown = _BLANK.sub("", printable(text))
    return "".join(char for char in shown if unicodedata.category(char) not in {"Cf", "Co"})


def _drop_unused_footnotes(state: StateCore) -> None:
    """Drop each footnote that the text does not refer to, with its blocks, as GitHub does."""
    unused = False
    for token in state.tokens:
        if token.type == "inline":
            notes = _FOOTNOTE.finditer(token.content)
            cut = next((note.start() for note in notes if note[1] not in state.env["shown"]), None)
            token.content, unused = token.content[:cut], cut is not None
        elif unused and token.type == "code_block":
            token.type, token.content = "html_block", ""


_RENDERER = MarkdownIt("commonmark", {"maxNesting": 50}).enable(["table", "strikethrough"])
_RENDERER.core.ruler.after("block", "footnotes", _drop_unused_footnotes)


def _html_to_markdown(html: str) -> str:
    """Read rendered HTML back into plain Markdown, keeping only what a browser shows."""
    writer = _MarkdownWriter()
    # Python's parser differs from a browser here: it trips on `<![`, and ends a comment at `-- >`.
    writer.feed(re.sub(r"--\s+>", "-- &gt;", html.replace("<![", "<!x")))
    # It is not closed, which would hand over an unfinished comment or tag as if it were text.
    writer.handle_endtag("pre")
    return "".join(writer.parts)


def _language(attribute: str) -> str:
    found = re.fullmatch(r"(?:language-)?([a-z0-9+#]{1,12})", attribute.lower())
    return found[1] if found else ""


class _MarkdownWriter(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self.parts: list[str] = []
        self._hidden: list[str] = []
        self._lists: list[int | None] = []
        self._code: list[str] | None = None
        self._language = ""
        self._link: tuple[str, int] | None = None

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        values = {name: value or "" for name, value in attrs}
        if tag in _HIDDEN_TAGS:
            self._hidden.append(tag)
        elif self._hidden:
            return
        elif self._code is not None:
            self._language = _language(values.get("class", "")) or self._language
        elif tag == "pre":
            self._code, self._language = [], _language(values.get("lang", ""))
        elif tag == "a":
            self._link = (values.get("href", ""), len(self.parts))
        else:
            self._open(tag, values)

    def handle_endtag(self, tag: str) -> None:
        if self._hidden:
            if tag == self._hidden[-1]:
                self._hidden.pop()
        elif self._code is not None:
            if tag == "pre":
                self._break(2)
                code = fenced("".join(self._code), self._language)
                self._add(f"[{self._language} figure]" if self._language in _DRAWN else code)
                self._code = None
                self._break(2)
        elif tag == "a":
            self._close_link()
        elif tag in {"ul", "ol"}:
            self._lists = self._lists[:-1]
            self._break(1 if self._lists else 2)
        elif tag in _BLOCKS or _HEADING.fullmatch(tag):
            self._break(2)
        else:
            self._add(" |" if tag in {"td", "th"} else _MARKUP.get(tag, ""))

    def handle_data(self, data: str) -> None:
        if self._hidden:
            return
        if self._code is not None:
            self._code.append(data)
        elif data.strip() or "\n" not in data or not self._at_boundary():
            self._add(_PHANTOM.sub("", data))

    def _open(self, tag: str, values: dict[str, str]) -> None:
        if tag in {"ul", "ol"}:
            start = values.get("start", "")
            first = int(start) if re.fullmatch(r"[0-9]{1,9}", start) else 1
            self._lists.append(first if tag == "ol" else None)
        elif tag == "li":
            self._item()
        elif _HEADING.fullmatch(tag):
            self._break(2)
            self._add("#" * int(tag[1]) + " ")
        elif tag in {"br", "tr"}:
            self._break(1)
            self._add("|" if tag == "tr" else "")
        elif tag in _BLOCKS and not (self._lists and self._at_boundary()):
            self._break(2)
        else:
            self._add({"img": "[image]", "td": " ", "th": " "}.get(tag) or _MARKUP.get(tag, ""))

    def _item(self) -> None:
        number = self._lists[-1] if self._lists else None
        if number is not None:
            self._lists[-1] = number + 1
        self._break(1)
        self._add("   " * (len(self._lists) - 1) + ("- " if number is None else f"{number}. "))

    def _close_link(self) -> None:
        """Add a link's host. A reader sees its words, and not where it leads."""
        if self._link:
            address, start = self._link
            words = "".join(self.parts[start:]).strip()
            host = re.match(r"https?://([a-zA-Z0-9.-]{1,40})(?:[:/?#]|$)", address)
            if host and words and host[1] not in words:
                self._add(f" ({host[1]})")
        self._link = None

    def _at_boundary(self) -> bool:
        return not self.parts or self.parts[-1].endswith(("\n", "|", "- ", ". "))

    def _add(self, text: str) -> None:
        if text:
            self.parts.append(text)

    def _break(self, lines: int) -> None:
        tail = "".join(self.parts[-2:])
        self._add("\n" * (lines - (len(tail) - len(tail.rstrip("\n")))))
