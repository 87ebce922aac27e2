"""What the models were used for, in a form that can be stored and added up."""

from collections.abc import Callable
from typing import Self

from pydantic import field_validator

from squad_fleet.core.models import StrictModel, refuse_newer

VERSION = 1


class Tokens(StrictModel):
    input: int = 0
    """Read by the model, without what came from the prompt cache or went into it."""
    output: int = 0
    cache_read: int = 0
    cache_write: int = 0

    @property
    def total(self) -> int:
        return self.input + self.output + self.cache_read + self.cache_write

    def __add__(self, other: Self) -> Self:
        return type(self)(**{kind: count + getattr(other, kind) for kind, count in self})


class UsageLine(StrictModel):
    """One role's use of one model."""

    role: str
    model: str
    calls: int
    tokens: Tokens
    dollars: float | None
    """None if the model has no price."""


class Usage(StrictModel):
    version: int = VERSION
    lines: tuple[UsageLine, ...] = ()

    @field_validator("version")
    @classmethod
    def _not_newer(cls, version: int) -> int:
        refuse_newer(version, VERSION, "A record of model usage")
        return version

    @property
    def dollars(self) -> float:
        """Of the models that have a price; `unpriced_tokens` is the rest."""
        return sum(line.dollars or 0.0 for line in self.lines)

    @property
    def calls(self) -> int:
        return sum(line.calls for line in self.lines)

    @property
    def tokens(self) -> Tokens:
        return sum((line.tokens for line in self.lines), Tokens())

    @property
    def unpriced_tokens(self) -> int:
        return sum(line.tokens.total for line in self.lines if line.dollars is None)

    def by_role(self) -> dict[str, "Usage"]:
        return self._by(lambda line: line.role)

    def by_model(self) -> dict[str, "Usage"]:
        return self._by(lambda line: line.model)

    def __add__(self, other: "Usage") -> "Usage":
        both = Usage(lines=self.lines + other.lines)
        alike = both._by(lambda line: repr((line.role, line.model, line.dollars is None)))
        return Usage(lines=tuple(usage._as_line() for usage in alike.values()))

    def _as_line(self) -> UsageLine:
        dollars = None if self.lines[0].dollars is None else self.dollars
        sums = {"calls": self.calls, "tokens": self.tokens, "dollars": dollars}
        return self.lines[0].model_copy(update=sums)

    def _by(self, key: Callable[[UsageLine], str]) -> dict[str, "Usage"]:
        groups: dict[str, list[UsageLine]] = {}
        for line in self.lines:
            groups.setdefault(key(line), []).append(line)
        return {name: Usage(lines=tuple(lines)) for name, lines in groups.items()}
