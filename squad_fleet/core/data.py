"""Parses JSON, TOML and YAML within limits, and checks the result against a model."""

from typing import TypeVar

from pydantic import BaseModel, ConfigDict, ValidationError

from squad_fleet.core.errors import Invalid
from squad_fleet.core.parsers import field_problems
from squad_fleet.core.parsers import parse_json as parse_json
from squad_fleet.core.parsers import parse_toml as parse_toml
from squad_fleet.core.parsers import parse_yaml as parse_yaml

ModelT = TypeVar("ModelT", bound=BaseModel)


class Settings(BaseModel):
    """Our own formats: an unknown key is a typing mistake."""

    model_config = ConfigDict(
        extra="forbid",
        frozen=True,
        str_strip_whitespace=True,
        allow_inf_nan=False,
        use_attribute_docstrings=True,
        defer_build=True,
    )


class Shared(BaseModel):
    """Formats that other tools also write: unknown keys are kept."""

    model_config = ConfigDict(
        extra="allow", str_strip_whitespace=True, use_attribute_docstrings=True, defer_build=True
    )


def validate(model: type[ModelT], data: object, name: str) -> ModelT:
    try:
        return model.model_validate(data)
    except ValidationError as error:
        raise Invalid(name, problems(error, model)) from error


def problems(error: ValidationError, model: type[BaseModel]) -> list[str]:
    return field_problems(error, model.model_fields)
