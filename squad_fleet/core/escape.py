"""Keeps other people's text as text, wherever we write it."""

import re
from collections.abc import Iterable, Sequence

_BREAK = "\u200b"  # invisible, but ends whatever syntax had begun
_ESCAPE_SEQUENCE = re.compile(r"\x1b(?:\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b\n]*(?:\x07|\x1b\\))")
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
_WORKFLOW_COMMAND = re.compile(r"^[^\S\n]*:(?=:[\w-]+(?: .*)?::)|##(?=\[)", re.MULTILINE)
_MENTION = re.compile(r"(?<![A-Za-z0-9])@(?=[A-Za-z0-9\\&*_~`])")
_HTML_OR_IMAGE = re.compile(r"<(?=[A-Za-z/!?])|&(?=#?\w+;)|!(?=\[)")
_CLOSING_KEYWORD = re.compile(
    r"(?<![a-z])((?:clos(?:e[sd]?)|fix(?:e[sd])?|resolve[sd]?)[:*_\s]{1,20})"
    r"(?=[\[<\\]?(?:(?:[\w.-]+/[\w.-]+)?#\d|GH-\d|https?://\S{1,300}/(?:issues|pull)/\d))",
    re.IGNORECASE,
)
_INLINE_SYNTAX = re.compile(r"[\\`*\[\]<>~$]|&(?=#?\w+;)|(?<![^\W_])_|_(?![^\W_])")
_BLOCK_SYNTAX = re.compile(r"^(\d+(?=[.)](?: |$))|(?=[#+=-]))")
_CODE_SPAN = re.compile(r"(?<![^\s(])`([^`]+)`(?!`)")


class Markdown(str):
    """Markdown that is safe as it stands; templates escape every other value."""


def printable(text: str) -> str:
    """Remove escape sequences, control characters and carriage returns."""
    return _CONTROL.sub("", _ESCAPE_SEQUENCE.sub("", text))


def one_line(text: str) -> str:
    """Make `text` printable, and fold all its white space into single spaces."""
    return " ".join(printable(text).split())


def terminal(text: str) -> str:
    """Make `text` safe for a terminal or an Actions log, which obeys workflow commands."""
    return _WORKFLOW_COMMAND.sub(rf"\g<0>{_BREAK}", printable(text))


def inert(text: str) -> str:
    """Disarm mentions and closing keywords, which is enough for a title or a commit message."""
    return _CLOSING_KEYWORD.sub(r"\1issue ", _MENTION.sub(f"@{_BREAK}", printable(text)))


def inline(text: str) -> Markdown:
    """Escape `text` as one line of Markdown that shows it literally, but for its `code spans`."""
    parts = _CODE_SPAN.split(inert(one_line(text)))
    escaped = "".join(
        code(part) if is_code % 2 else _INLINE_SYNTAX.sub(r"\\\g<0>", part)
        for is_code, part in enumerate(parts)
    )
    return Markdown(_BLOCK_SYNTAX.sub(r"\1\\", escaped))


def prose(text: str) -> Markdown:
    """Keep the formatting of blocks of Markdown, but disarm their HTML, images and side effects."""
    from squad_fleet.core.markdown import split_at_fences

    blocks = (
        fenced(block, language)
        if language is not None
        else _HTML_OR_IMAGE.sub(rf"\g<0>{_BREAK}", inert(block)).strip("\n")
        for block, language in split_at_fences(_CLOSING_KEYWORD.sub(r"\1issue ", printable(text)))
    )
    return Markdown("\n\n".join(filter(None, blocks)))


def code(text: str) -> Markdown:
    """Show `text` as a code span, on one line."""
    text = one_line(text)
    ticks = _ticks_around(text, at_least=1)
    padding = " " if "`" in text or not text else ""
    return Markdown(f"{ticks}{padding}{text}{padding}{ticks}")


def fenced(text: str, language: str = "") -> Markdown:
    """Show `text` as a code block that nothing in it can close."""
    text = printable(text).removesuffix("\n")
    ticks = _ticks_around(text, at_least=3)
    return Markdown(f"{ticks}{re.sub(r'[^a-z0-9+#-]', '', language.lower())}\n{text}\n{ticks}")


def link(label: str, url: str) -> Markdown:
    """Make a Markdown link, with the label escaped and the address quoted."""
    from urllib.parse import quote

    return Markdown(f"[{markdown(label)}]({quote(url, safe='%/:?#&=+,;@')})")


def markdown(value: object) -> Markdown:
    """Escape `value` as inline text, unless it is already Markdown."""
    return value if isinstance(value, Markdown) else inline(str(value))


def joined(values: Iterable[object], separator: str = " ") -> Markdown:
    """Escape each value, and join them."""
    return Markdown(separator.join(map(markdown, values)))


def table(header: Sequence[object], rows: Iterable[Sequence[object]]) -> Markdown:
    """Make a Markdown table, with every cell escaped."""

    def line(cells: Sequence[object]) -> str:
        return "| " + " | ".join(markdown(cell).replace("|", r"\|") for cell in cells) + " |"

    return Markdown("\n".join([line(header), "|" + "---|" * len(header), *map(line, rows)]))


def mermaid(text: str) -> str:
    """Quote `text` as the label of a Mermaid node or edge."""
    label = re.sub(r"[^\w ./-]", lambda found: f"#{ord(found[0])};", one_line(text))
    return f'"{label or " "}"'


def slack(text: str) -> str:
    """Escape `text` for a Slack message, so that it links to and mentions nothing."""
    text = printable(text).replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")
    return _MENTION.sub(f"@{_BREAK}", text)


def _ticks_around(text: str, at_least: int) -> str:
    return "`" * max([at_least, *(len(run) + 1 for run in re.findall("`+", text))])
