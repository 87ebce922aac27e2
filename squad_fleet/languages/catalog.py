"""The list of languages, and two ways to combine one field of all of them."""

from collections.abc import Callable, Iterable
from importlib import import_module
from typing import TypeVar

from squad_fleet.languages.language import Language

T = TypeVar("T")

# Each module defines `LANGUAGE`. A project that uses several has their commands run in this order.
_MODULES = ("python", "node", "go", "rust", "others")

LANGUAGES: list[Language] = [import_module(f"{__package__}.{name}").LANGUAGE for name in _MODULES]


def gather(field: Callable[[Language], Iterable[T]]) -> list[T]:
    """Join what every language lists in one field."""
    return [item for language in LANGUAGES for item in field(language)]


def either(field: Callable[[Language], str]) -> str:
    """Join every language's regular expression in one field into a group that matches any."""
    return f"(?:{'|'.join(filter(None, map(field, LANGUAGES)))})"
