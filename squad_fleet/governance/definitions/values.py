"""Values as people write them in YAML."""

import re
from collections.abc import Callable
from datetime import timedelta
from typing import Annotated, Any, Literal

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, model_validator

from squad_fleet.core.models import StrictModel
from squad_fleet.core.text import parse_duration
from squad_fleet.governance.definitions.schedules import (
    optional_schedule,
)


def normalise_key(name: object) -> str:
    """Spell a YAML key in lower case, with underscores for hyphens."""
    return str(name).strip().lower().replace("-", "_")


def normalise_name(name: str) -> str:
    """Spell a name so that `Cost Tracker` and `cost-tracker` are one agent, squad or trigger."""
    return "-".join(name.casefold().split())


def is_active(status: str | None) -> bool:
    """Check that a `status` has no word such as `paused` or `retired`."""
    return not re.search("paused|frozen|inactive|disabled|retired|archived", (status or "").lower())


class AnyCaseYaml(BaseModel):
    """A mapping whose keys may be in any case."""

    model_config = ConfigDict(defer_build=True)

    @model_validator(mode="before")
    @classmethod
    def _any_case(cls, data: Any) -> Any:
        if not isinstance(data, dict):
            return data
        return {normalise_key(key): value for key, value in data.items()}


class StrictYaml(AnyCaseYaml, StrictModel):
    """A mapping whose keys may be in any case, and in which an unknown key is a mistake."""


def _names(value: object) -> object:
    if isinstance(value, str):
        return [name for name in value.split(",") if name.strip()]
    return [] if value is None else value


def _dollars(value: object) -> float:
    amount = re.fullmatch(r"\$?\s*(\d{1,9}(?:\.\d+)?)\s*(?:usd)?", str(value).strip().lower())
    if not amount:
        raise ValueError("should be an amount in dollars, such as 30 or 2.50")
    return float(amount[1])


def _duration(value: object) -> timedelta:
    """Parse a duration, in which a bare number counts seconds."""
    text = str(value or 0).strip()
    return parse_duration(f"{text}s" if text.isdecimal() else text)


def _if_text(change: Callable[[str], str]) -> BeforeValidator:
    """Change a string before validation, and leave any other type for pydantic to refuse."""
    return BeforeValidator(lambda value: change(value) if isinstance(value, str) else value)


Lower = _if_text(lambda text: text.strip().lower())
Text = Annotated[str, _if_text(str.strip)]
Word = Annotated[str, Lower]
Handle = Annotated[str, _if_text(normalise_name), Field(min_length=1)]
Names = Annotated[tuple[Text, ...], BeforeValidator(_names)]
Words = Annotated[tuple[Word, ...], BeforeValidator(_names)]
Handles = Annotated[tuple[Handle, ...], BeforeValidator(_names)]
Dollars = Annotated[float | None, BeforeValidator(_dollars)]
Duration = Annotated[timedelta, BeforeValidator(_duration)]
Effort = Annotated[Literal["low", "medium", "high", "xhigh", "max"], Lower]
Cron = Annotated[str | None, BeforeValidator(lambda value: optional_schedule(str(value)))]
