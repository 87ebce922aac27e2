"""The content of an action, as the person who decides gets to see it."""

import unicodedata

from squad_fleet.core.escape import fenced
from squad_fleet.core.secrets import Secrets

_PART = 60_000
_MOST_PARTS = 20


def displayed_content(content: str, secrets: Secrets) -> str:
    """Characters that would be invisible, or would reorder the text, are spelled out."""
    hidden = {
        c for c in set(content) - set("\n\t") if unicodedata.category(c) in {"Cc", "Cf", "Cs"}
    }
    return secrets.redact(content).translate({ord(c): ascii(c)[1:-1] for c in hidden})


def split_for_comments(text: str) -> list[str]:
    """Each fits a comment, and together they are all of `text`. Empty if it needs too many."""
    parts: list[str] = []
    while text or not parts:
        size = _PART
        while len(fenced(text[:size])) > _PART + 100:  # a long run of backticks widens the fence
            size //= 2
        if len(text) > size:
            size = text.rfind("\n", size // 2, size) + 1 or size
        parts.append(text[:size])
        text = text[size:]
        if len(parts) > _MOST_PARTS:
            return []
    return parts
