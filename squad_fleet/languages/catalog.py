"""The list of languages, and the conventions of all of them together."""

from dataclasses import fields
from importlib import import_module
from itertools import chain
from typing import Any

from squad_fleet.languages.language import Language, LanguageConventions

# Each module defines `LANGUAGE`. A project that uses several has their commands run in this order.
_MODULES = (
    *("python", "node", "go", "rust", "jvm", "dotnet", "ruby", "php", "elixir", "perl", "c"),
    *("bats", "others", "tasks", "make", "pre_commit"),
)

LANGUAGES: list[Language] = [import_module(f"{__package__}.{name}").LANGUAGE for name in _MODULES]


def _combined(name: str) -> Any:
    values = [getattr(language, name) for language in LANGUAGES]
    if isinstance(values[0], str):
        return f"(?:{'|'.join(filter(None, values)) or '(?!)'})"
    if isinstance(values[0], dict):
        return dict(chain.from_iterable(map(dict.items, values)))
    return tuple(chain.from_iterable(values))


ALL = LanguageConventions(**{f.name: _combined(f.name) for f in fields(LanguageConventions)})
"""Every language's lists and mappings joined, and each pattern as a group that matches any."""
