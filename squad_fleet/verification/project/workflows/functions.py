"""The functions that expressions can call, in a job where nothing has failed."""

import json
import re
from collections.abc import Callable
from typing import Any

from squad_fleet.core.errors import BadInput
from squad_fleet.core.parsers import parse_json
from squad_fleet.verification.project.workflows.values import (
    UNKNOWN,
    PartlyKnown,
    compare,
    first_unknown,
    for_condition,
    listed,
    to_text,
    truth,
)

MAX_TEXT = 100_000
"""The length of a result, which nested calls could otherwise double without end."""


def call(name: str, arguments: list[Any]) -> Any:
    """Call a function by its lower-case name. A call that GitHub would refuse gives unknown."""
    if name == "case":
        return _case(arguments)
    if name in {"contains", "startswith", "endswith"}:
        arguments = [for_condition(argument) for argument in arguments]
    if unknown := first_unknown(*arguments):
        return unknown
    try:
        result = _FUNCTIONS[name](*arguments)
    except (BadInput, LookupError, TypeError, ValueError):
        return UNKNOWN
    return UNKNOWN if isinstance(result, str) and len(result) > MAX_TEXT else result


def _case(arguments: list[Any]) -> Any:
    if len(arguments) < 3 or len(arguments) % 2 == 0:
        return UNKNOWN
    for condition, value in zip(arguments[::2], arguments[1::2], strict=False):
        if (holds := truth(condition)) is not False:
            return value if holds else UNKNOWN
    return arguments[-1]


def _contains(whole: Any, part: Any) -> Any:
    if not isinstance(whole, list):
        return to_text(part).upper() in to_text(whole).upper()
    equal = [compare("==", element, part) for element in whole]
    return True in equal or first_unknown(*equal) or False


def _format(template: Any, *values: Any) -> Any:
    parts = re.split(r"(\{\{|\}\}|\{[0-9]+\}|[{}])", to_text(template))
    parts[1::2] = [it[0] if it in {"{{", "}}"} else values[int(it[1:-1])] for it in parts[1::2]]
    return _join(parts, "")


def _join(elements: Any, separator: Any = ",") -> Any:
    if unknown := first_unknown(*listed(elements)):
        return unknown
    texts, between = [to_text(element) for element in listed(elements)], to_text(separator)
    length = sum(len(text) + len(between) for text in texts)
    return between.join(texts) if length <= MAX_TEXT else UNKNOWN


def _to_json(value: Any) -> Any:
    return UNKNOWN if isinstance(value, PartlyKnown) else json.dumps(value, indent=2)


def _from_json(text: Any) -> Any:
    if re.search(r"[0-9]{300}", to_text(text)):  # no float holds it
        return UNKNOWN
    return parse_json(to_text(text), "The argument")


_FUNCTIONS: dict[str, Callable[..., Any]] = {
    "contains": _contains,
    "startswith": lambda whole, part: to_text(whole).upper().startswith(to_text(part).upper()),
    "endswith": lambda whole, part: to_text(whole).upper().endswith(to_text(part).upper()),
    "format": _format,
    "join": _join,
    "tojson": _to_json,
    "fromjson": _from_json,
    "success": lambda: True,
    "always": lambda: True,
    "failure": lambda: False,
    "cancelled": lambda: False,
}
