"""The JSON files that we share with bradygaster/squad.

They are pydantic-core schemas rather than model classes, whose import would double the time of
`squad discover`. The same schemas produce the files in `schemas/`.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Generic, TypeVar

from pydantic_core import CoreSchema, SchemaValidator, ValidationError
from pydantic_core import core_schema as schema

from squad_fleet.core.errors import InvalidFile
from squad_fleet.core.parsers import field_problems, parse_json
from squad_fleet.core.repos import parse_repo

T = TypeVar("T")

TEXT = schema.str_schema(strip_whitespace=True)
NAME = schema.str_schema(strip_whitespace=True, min_length=1, max_length=1000)
REPOSITORY = schema.no_info_after_validator_function(
    parse_repo, NAME, metadata={"pydantic_js_updates": {"pattern": r"\S/\S"}}
)
WORDS = schema.no_info_after_validator_function(
    lambda words: tuple(dict.fromkeys(filter(None, words))), schema.list_schema(TEXT)
)


@dataclass(frozen=True)
class FileFormat(Generic[T]):
    path: str
    schema: CoreSchema
    entries: str = ""
    """The key of the file's list, unless the file is that list."""

    def parse(self, text: str, name: str = "") -> T:
        return self.check(parse_json(text, name or self.path), name)

    def check(self, data: object, name: str = "") -> T:
        try:
            checked: T = self._validator.validate_python(data)
        except ValidationError as error:
            raise InvalidFile(name or self.path, field_problems(error)) from error
        return checked

    def salvage(self, text: str, name: str = "") -> tuple[T, list[str]]:
        """The list without its unusable entries, and what is wrong with each of those."""
        data = tidy_keys(parse_json(text, name or self.path))
        try:
            return self._validator.validate_python(data), []
        except ValidationError as error:
            entries = data.get(self.entries) if isinstance(data, dict) else data
            places = [problem["loc"] for problem in error.errors()]
            bad = {next((step for step in place if isinstance(step, int)), -1) for place in places}
            if isinstance(entries, list):
                entries[:] = [entry for index, entry in enumerate(entries) if index not in bad]
            problems = [f"{name or self.path}: {problem}" for problem in field_problems(error)]
            return self.check(data, name), problems

    @cached_property
    def _validator(self) -> SchemaValidator:
        return SchemaValidator(self.schema)


def key(of: CoreSchema, description: str, *, required: bool = False) -> schema.TypedDictField:
    described = {"pydantic_js_updates": {"description": description}}
    return schema.typed_dict_field(of, required=required, metadata=described)


def record(build: Callable[..., object], **keys: schema.TypedDictField) -> CoreSchema:
    """An object whose known keys become the arguments of `build`. Other keys are other tools'."""
    checked = schema.no_info_before_validator_function(tidy_keys, schema.typed_dict_schema(keys))
    return schema.no_info_after_validator_function(lambda values: build(**values), checked)


def tidy_keys(data: Any) -> Any:
    """Letter case and stray spaces in a key do not matter, and null means absent."""
    if not isinstance(data, dict):
        return data
    return {name.strip().lower(): value for name, value in data.items() if value is not None}


def choice(*options: str, **other_spellings: str) -> CoreSchema:
    def tidy(value: Any) -> Any:
        if not isinstance(value, str):
            return value
        typed = value.strip().lower()
        return other_spellings.get(typed.replace("-", "_"), typed)

    return schema.no_info_before_validator_function(tidy, schema.literal_schema(list(options)))
