"""The text of a body as a reader of the rendered page sees it.

Whoever labels an issue vouches for what they saw. So the body is rendered, and the text is taken
from the result: what a browser would not show cannot reach the model.
"""

import re
import unicodedata

from markdown_it import MarkdownIt
from markdown_it.rules_core import StateCore

from squad_fleet.core.escape import printable
from squad_fleet.github.visible_text import page_text

# Letters and marks that draw nothing; the format characters are found by their category.
_BLANK = re.compile(
    "[\u034f\u115f\u1160\u17b4\u17b5\u180b-\u180f\u2800\u3164\ufe00-\ufe0f\uffa0"
    "\U000e0000-\U000e0fff]"
)
_FOOTNOTE = re.compile(r"^[ \t]*(\[\^[^\]\s]+\]):", re.MULTILINE)


def visible_line(text: str) -> str:
    """For a title, which GitHub shows as it is, but for characters that draw nothing."""
    shown = _BLANK.sub("", printable(text))
    return "".join(each for each in shown if unicodedata.category(each) not in {"Cf", "Co"})


def visible_text(body: str) -> str:
    """Markdown without comments, link definitions and titles, alt text or HTML attributes."""
    text = page_text(_RENDERER.render(body, {"shown": ""}))
    if "[^" in text:
        text = page_text(_RENDERER.render(body, {"shown": text}))
    return visible_line(text).strip()


def _drop_unused_footnotes(state: StateCore) -> None:
    """GitHub shows a footnote, with its indented blocks, only if the text refers to it."""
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
