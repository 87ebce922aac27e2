"""The tools that a model can call, and how a call fails."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cache
from typing import Any, Self

from pydantic import BaseModel, ValidationError

from squad_fleet.core.models import ModelT, problems

RESULT_TOOL = "submit_result"
BLOCKED_TOOL = "report_blocked"
MAX_OUTPUT = 30_000
"""The most characters of a tool's output that the model is shown."""
_LEFT_OUT = {"$ref", "title", "minLength"}
_LEFT_OUT_IF_EMPTY = {"default", "additionalProperties"}

Arguments = dict[str, Any]


class ToolError(Exception):
    """The call failed in a way that the model can put right. Other errors end the conversation."""


class InvalidArguments(ToolError):
    """The arguments do not fit the tool's schema, so the tool was not run."""

    def __init__(self, causes: Iterable[str]) -> None:
        super().__init__("\n".join(["Correct these arguments and call again:", *causes]))


@dataclass(frozen=True)
class Tool:
    """A function that the model can call, with the JSON schema of its arguments."""

    name: str
    description: str
    schema: dict[str, Any]
    run: Callable[[Arguments], str]

    @classmethod
    def of(
        cls, name: str, description: str, arguments: type[ModelT], function: Callable[[ModelT], str]
    ) -> Self:
        """Make a tool whose schema comes from the pydantic model `arguments`.

        `function` is only called with arguments that the model accepts.
        """

        def run(given: Arguments) -> str:
            try:
                valid = arguments.model_validate(given)
            except ValidationError as error:
                raise InvalidArguments(problems(error, arguments)) from error
            return function(valid)

        return cls(name, description, schema_of(arguments), run)


@cache
def schema_of(arguments: type[BaseModel]) -> dict[str, Any]:
    """Return the JSON schema that the model is shown. Treat it as read-only."""
    schema = arguments.model_json_schema()
    return _brief(schema, schema.pop("$defs", {}))


def _brief(schema: dict[str, Any], definitions: dict[str, Any]) -> dict[str, Any]:
    """Resolve references, and leave out what every call would pay for but no model needs."""
    if schema.get("anyOf", [])[1:] == [{"type": "null"}]:
        schema = schema["anyOf"][0] | {key: schema[key] for key in schema if key != "anyOf"}
    schema = definitions.get(schema.get("$ref", "").rpartition("/")[2], {}) | schema
    brief = {}
    for key, value in schema.items():
        if key == "properties":
            brief[key] = {name: _brief(each, definitions) for name, each in value.items()}
        elif key not in _LEFT_OUT and (value or key not in _LEFT_OUT_IF_EMPTY):
            brief[key] = _brief(value, definitions) if key == "items" else value
    return brief
