"""Small transformations of plain text."""

import re
from collections.abc import Iterable


def slug(text: str, limit: int = 50) -> str:
    """Lower-case ASCII words joined by dashes; empty if `text` has none."""
    return re.sub(r"[^a-z0-9]+", "-", text.lower()).strip("-")[:limit].rstrip("-")


def shorten(text: str, limit: int) -> str:
    return text if len(text) <= limit else text[: limit - 1].rstrip() + "…"


def head_and_tail(text: str, limit: int) -> str:
    """Drops the middle of a long text: output starts with its context and ends with its result."""
    if len(text) <= limit:
        return text
    half = limit // 2
    return f"{text[:half]}\n[… {len(text) - 2 * half} characters left out …]\n{text[-half:]}"


def counted(count: int, noun: str, plural: str = "") -> str:
    return f"{count} {noun if count == 1 else plural or noun + 's'}"


def dollars(amount: float) -> str:
    return f"${amount:.4f}" if 0 < amount < 0.01 else f"${amount:.2f}"


def suggestion(mistyped: str, known: Iterable[str]) -> str:
    """A sentence to append to an error, with a leading space; empty if nothing is close."""
    from difflib import get_close_matches

    names = {name.casefold(): name for name in known}
    close = [names[match] for match in get_close_matches(mistyped.casefold(), names)]
    return f" Did you mean {' or '.join(close)}?" if close else ""


def in_parts(text: str, size: int) -> list[str]:
    """All of `text`, in parts of at most `size`, cut at the ends of lines where there are any."""
    return re.findall(rf"(?s).{{1,{size}}}(?:\Z|(?<=\n))|.{{{size}}}", text)
