"""Reads an agent's `charter.md`. Its whole text goes to the model; only two facts are taken."""

import re
from dataclasses import dataclass

from squad_fleet.core.markdown import parse, plain, words


@dataclass(frozen=True)
class Charter:
    text: str
    role: str
    model: str | None
    """None unless it prefers a Claude model."""


def parse_charter(text: str, name: str) -> Charter:
    document = parse(text)
    title = next((section.title for section in document.walk() if section.level == 1), "")
    parts = re.split(" [—–-] ", " ".join(title.split()))
    halves = [half for half in parts if words(half) != "charter"]
    others = [half for half in halves if words(half) != words(name)]
    role = _field(text, "role") or next(iter(others or halves), "")
    model = document.find("Model")
    return Charter(text.strip(), role, _model(_field(model.text if model else "", "preferred")))


def _field(text: str, name: str) -> str:
    found = re.search(rf"^[-*+ \t]*{name}\**:\**(.+)", text, re.IGNORECASE | re.MULTILINE)
    return plain(found[1].strip()) if found else ""


def _model(preferred: str) -> str | None:
    """An API id is kept. Copilot's spelling, `claude-opus-4.6`, names only the family here."""
    if re.fullmatch(r"claude-[a-z]+(?:-\d+)+", preferred):
        return preferred
    family = re.match(r"(?:claude[- ])?(opus|sonnet|haiku)\b", preferred.lower())
    return family[1] if family else None
