"""The values of expressions, and GitHub's rules for converting and comparing them.

A value is what JSON can hold, or `Unknown`.
"""

import math
import operator
import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

NUMBER = r"0x[0-9a-fA-F]{1,16}|[+-]?(?:[0-9]+(?:\.[0-9]*)?|\.[0-9]+)(?:[eE][+-]?[0-9]+)?"
COMPARISONS = {
    "==": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}


@dataclass(frozen=True)
class Unknown:
    """A value that only a real run has. It is never written into text."""

    blank: bool = False
    """Whether conditions take it for empty, as a secret is on a fork's pull request."""
    secret: bool = False
    expression: str = ""
    """The expression that it came from."""

    @property
    def reason(self) -> str:
        """Why a step that needs it cannot run."""
        if self.secret:
            return "it needs a secret"
        return f"{f'`{self.expression}`' if self.expression else 'a value'} cannot be resolved"


UNKNOWN = Unknown()
SECRET = Unknown(blank=True, secret=True)
UNTRUSTED = Unknown(blank=True)
"""Text that an outsider chooses, such as a title. It is taken to hold no special word."""


class PartlyKnown(dict[str, Any]):
    """An object of which only some properties are known. Any other is `rest`."""

    def __init__(self, known: Mapping[str, Any], rest: Any = UNKNOWN) -> None:
        super().__init__(known)
        self.rest = rest


def mapping(value: Any) -> dict[str, Any]:
    """Return the value if it is an object, and otherwise an empty one."""
    return value if isinstance(value, dict) else {}


def listed(value: Any) -> list[Any]:
    """Make a list of what may be written as a list, as one entry, or not at all."""
    return value if isinstance(value, list) else [] if value is None else [value]


def weight(value: Any) -> int:
    """Measure a value in its parts, of which a text has one for every hundred characters."""
    if isinstance(value, list | dict):
        return 1 + sum(map(weight, value.values() if isinstance(value, dict) else value))
    return 1 + len(value) // 100 if isinstance(value, str) else 1


def member(value: Any, key: Any) -> Any:
    """Look up a property, whatever its case, or an element. A missing one is null."""
    if unknown := first_unknown(value, key):
        return unknown
    if isinstance(value, list):
        index = to_number(key)
        return value[int(index)] if 0 <= index < len(value) else None
    if not isinstance(value, dict):
        return None
    name = to_text(key)
    if name in value:
        return value[name]
    alike = (found for other, found in value.items() if other.lower() == name.lower())
    return next(alike, value.rest if isinstance(value, PartlyKnown) else None)


def first_unknown(*values: Any) -> Unknown | None:
    """Find a value that is not known. A secret comes before any other."""
    unknown = [value for value in values if isinstance(value, Unknown)]
    return max(unknown, key=lambda it: it.secret) if unknown else None


def for_condition(value: Any) -> Any:
    """Return what a condition sees of a value."""
    return "" if isinstance(value, Unknown) and value.blank else value


def truth(value: Any) -> bool | None:
    """Tell whether a value counts as true, or None if that is not known."""
    if isinstance(value, Unknown):
        return False if value.blank else None
    if isinstance(value, float) and math.isnan(value):
        return False
    return isinstance(value, list | dict) or bool(value)


def to_text(value: Any) -> str:
    """Convert a known value to a string."""
    if isinstance(value, str):
        return value
    if isinstance(value, bool):
        return "true" if value else "false"
    if isinstance(value, int | float):
        return f"{value or 0:.15g}"
    return "" if value is None else "Array" if isinstance(value, list) else "Object"


def to_number(value: Any) -> float:
    """Convert a known value to a number, which is NaN if it has none."""
    if isinstance(value, str):
        text = value.strip() or "0"
        if not re.fullmatch(NUMBER, text):
            return math.nan
        return float(int(text, 16) if text.startswith("0x") else text)
    return math.nan if isinstance(value, list | dict) else float(value or 0)


def compare(sign: str, left: Any, right: Any) -> bool | Unknown:
    """Compare loosely: strings without regard to case, and different types as numbers."""
    left, right = for_condition(left), for_condition(right)
    if unknown := first_unknown(left, right):
        return unknown
    if isinstance(left, str) and isinstance(right, str):
        return bool(COMPARISONS[sign](left.upper(), right.upper()))
    if left is right and sign in {"==", "!="} and isinstance(left, list | dict):
        return sign == "=="
    return bool(COMPARISONS[sign](to_number(left), to_number(right)))
