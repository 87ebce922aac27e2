"""Base classes for the files that we read, and validation that gives errors a user can act on."""

from typing import TypeVar

from pydantic import BaseModel, BeforeValidator, ConfigDict, ValidationError

from squad_fleet.core.errors import BadInput, InvalidFile
from squad_fleet.core.parsers import field_problems

ModelT = TypeVar("ModelT", bound=BaseModel)
ANY_CASE = BeforeValidator(lambda given: given.strip().lower() if isinstance(given, str) else given)
"""Annotates a choice among lower-case words, which may then be typed in any case."""


class StrictModel(BaseModel):
    """A format of our own, in which an unknown key is a typing mistake."""

    model_config = ConfigDict(
        extra="forbid",
        frozen=True,
        str_strip_whitespace=True,
        allow_inf_nan=False,
        use_attribute_docstrings=True,
        defer_build=True,
    )


class ForeignFormat(BaseModel):
    """A format that other tools also write, whose unknown keys are kept."""

    model_config = ConfigDict(
        extra="allow", str_strip_whitespace=True, use_attribute_docstrings=True, defer_build=True
    )


def validate(model: type[ModelT], data: object, name: str) -> ModelT:
    """Build `model` from parsed `data`, or raise InvalidFile with all that is wrong in `name`."""
    try:
        return model.model_validate(data)
    except ValidationError as error:
        raise InvalidFile(name, problems(error, model)) from error


def validate_stored(model: type[ModelT], data: object, name: str) -> ModelT:
    """Validate a stored format, its `version` first: a newer one may have other fields."""
    if isinstance(data, dict):
        refuse_newer(data.get("version"), model.model_fields["version"].default, name)
    return validate(model, data, name)


def refuse_newer(version: object, known: int, name: str) -> None:
    """Raise BadInput if a later release wrote the file, which we might misread or overwrite."""
    if isinstance(version, int) and version > known:
        raise BadInput(
            f"{name} is from a newer squad-fleet (format {version}; this release reads {known}). "
            "Upgrade squad-fleet."
        )


def problems(error: ValidationError, model: type[BaseModel]) -> list[str]:
    """List one `field: cause` for each failure, with suggestions for mistyped keys."""
    return field_problems(error, model.model_fields)
