"""Small conversions to and from plain text."""

import re
from collections.abc import Iterable


def slug(text: str, limit: int = 50) -> str:
    """Join the lower-case ASCII words of `text` by dashes. Empty if it has none."""
    return re.sub(r"[^a-z0-9]+", "-", text.lower()).strip("-")[:limit].rstrip("-")


def shorten(text: str, limit: int) -> str:
    """Cut `text` to `limit` characters, ending in an ellipsis if it was longer."""
    return text if len(text) <= limit else text[: limit - 1].rstrip() + "…"


def head_and_tail(text: str, limit: int) -> str:
    """Drop the middle of a long text, since output starts with context and ends with its result."""
    if len(text) <= limit:
        return text
    half = limit // 2
    return f"{text[:half]}\n[… {len(text) - 2 * half} characters left out …]\n{text[-half:]}"


def counted(count: int, noun: str, plural: str = "") -> str:
    """Write a number with its noun: `1 test`, `2 tests`."""
    return f"{count} {noun if count == 1 else plural or noun + 's'}"


def dollars(amount: float) -> str:
    """Write an amount of money, with more digits if it is less than a cent."""
    return f"${amount:.4f}" if 0 < amount < 0.01 else f"${amount:.2f}"


def suggestion(mistyped: str, known: Iterable[str]) -> str:
    """Write " Did you mean ...?" to append to an error, or nothing if no name is close."""
    from difflib import get_close_matches

    names = {name.casefold(): name for name in known}
    close = [names[match] for match in get_close_matches(mistyped.casefold(), names)]
    return f" Did you mean {' or '.join(close)}?" if close else ""


def in_parts(text: str, size: int) -> list[str]:
    """Split `text` into parts of at most `size`, at the ends of lines where there are any."""
    return re.findall(rf"(?s).{{1,{size}}}(?:\Z|(?<=\n))|.{{{size}}}", text)
