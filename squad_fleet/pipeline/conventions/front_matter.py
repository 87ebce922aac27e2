"""Reads the front matter of rules and skills, which is often not quite YAML."""

import re

from squad_fleet.core.errors import BadInput
from squad_fleet.core.log import suppressed
from squad_fleet.core.markdown import words
from squad_fleet.core.parsers import parse_yaml

_MAX_VALUE = 5000
_BLOCK = re.compile(
    r"(?>\s*<!--.*?-->)*+\s*+---+[^\S\n]*+\n(.*?)^[^\S\n]?(?:---+|\.\.\.)[^\S\n]*+$",
    re.DOTALL | re.MULTILINE,
)
_KEY = re.compile(r"""["']?([A-Za-z][\w-]*+)["']? *+:(.*)""")
_ITEM = re.compile(r"(?:\{(?:[^{}]|\{[^{}]*+\})*+\}|[^,\n])+")


class FrontMatter:
    """The keys at the top of a Markdown file, and the body below them.

    Each value is read alone, so that a fault in one spoils no other. A value that is not valid
    YAML, such as `**/*.py` without quotes, is taken as it was typed.
    """

    def __init__(self, text: str) -> None:
        block = _BLOCK.match(text)
        self._values = _lines_by_key(block[1]) if block else {}
        has_block = block and (self._values or not block[1].strip())
        self.body = text[block.end() :].strip("\n") if block and has_block else text

    def text(self, key: str) -> str:
        """Return a value on one line, or nothing if the key is missing."""
        return " ".join(" ".join(self._read(key)).split())

    def items(self, key: str) -> list[str]:
        """Return a value as a list, whether it is one or is text with commas."""
        found = (item for value in self._read(key) for item in _ITEM.findall(value))
        return list(filter(None, (item.strip(" \t\"'`“”‘’") for item in found)))

    def _read(self, key: str) -> list[str]:
        typed = "\n".join(self._values.get(_spelling(key), []))[:_MAX_VALUE]
        with suppressed(BadInput, because="the value is taken as it was typed"):
            value = parse_yaml(f"value: {typed}", key)["value"]
            values = value if isinstance(value, list) else [value]
            if not any(isinstance(each, dict | list) for each in values):
                return [str(each) for each in values if each is not None]
        typed = re.sub(r"(?m)(?:^|[ \t])#.*", "", typed).strip()
        if typed.startswith("[") and typed.endswith("]"):
            typed = typed[1:-1]
        return [line.strip().removeprefix("- ") for line in typed.split("\n")]


def _lines_by_key(block: str) -> dict[str, list[str]]:
    values: dict[str, list[str]] = {}
    lines: list[str] = []
    margin = None
    for line in block.replace("\xa0", " ").expandtabs(2).split("\n"):
        indent = len(line) - len(line.lstrip())
        if (margin is None or indent <= margin) and (entry := _KEY.match(line, indent)):
            margin = indent
            lines = values[_spelling(entry[1])] = [entry[2]]
        else:
            lines.append(line)
    return values


def _spelling(key: str) -> str:
    return words(key).replace(" ", "")
