"""Something that the model can call."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from typing import Any, Self

from pydantic import BaseModel, ValidationError

from squad_fleet.core.models import ModelT, problems

RESULT_TOOL = "submit_result"

Arguments = dict[str, Any]


class ToolError(Exception):
    """The call failed in a way that the model can put right. Other errors end the conversation."""


@dataclass(frozen=True)
class Tool:
    name: str
    description: str
    schema: dict[str, Any]
    run: Callable[[Arguments], str]

    @classmethod
    def of(
        cls, name: str, description: str, arguments: type[ModelT], function: Callable[[ModelT], str]
    ) -> Self:
        """`function` is only called with arguments that the model `arguments` accepts."""

        def run(given: Arguments) -> str:
            try:
                valid = arguments.model_validate(given)
            except ValidationError as error:
                causes = "\n".join(problems(error, arguments))
                raise ToolError(f"Correct these arguments and call again:\n{causes}") from error
            return function(valid)

        return cls(name, description, _schema(arguments), run)


@cache
def _schema(arguments: type[BaseModel]) -> dict[str, Any]:
    return arguments.model_json_schema()
