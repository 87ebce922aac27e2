"""Checks parsed data against a model, and stored data against the version that we know."""

from typing import TypeVar

from pydantic import BaseModel, ConfigDict, ValidationError

from squad_fleet.core.errors import BadInput, Invalid
from squad_fleet.core.parsers import field_problems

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


def validate_stored(model: type[ModelT], data: object, name: str) -> ModelT:
    """For a model with a `version`, which comes first: a newer format may have other fields."""
    if isinstance(data, dict):
        refuse_newer(data.get("version"), model.model_fields["version"].default, name)
    return validate(model, data, name)


def refuse_newer(version: object, known: int, name: str) -> None:
    if isinstance(version, int) and version > known:
        raise BadInput(
            f"{name} is from a newer squad-fleet (format {version}; this release reads {known}). "
            "Upgrade squad-fleet."
        )


def problems(error: ValidationError, model: type[BaseModel]) -> list[str]:
    return field_problems(error, model.model_fields)
