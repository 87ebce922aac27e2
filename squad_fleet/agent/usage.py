"""What the models were used for, in a form that can be stored and added up."""

from collections.abc import Callable
from typing import Self

from pydantic import field_validator

from squad_fleet.core.models import StrictModel, refuse_newer

VERSION = 1


class Tokens(StrictModel):
    """Counts of tokens, by the way in which they are priced."""

    input: int = 0
    """Read by the model, without what came from the prompt cache or went into it."""
    output: int = 0
    cache_read: int = 0
    cache_write: int = 0

    @property
    def total(self) -> int:
        """The tokens of all kinds together."""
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
    """The cost, or None if the model has no price."""


class Usage(StrictModel):
    """The calls, tokens and dollars of some work, by role and model."""

    version: int = VERSION
    lines: tuple[UsageLine, ...] = ()

    @field_validator("version")
    @classmethod
    def _refuse_newer(cls, version: int) -> int:
        refuse_newer(version, VERSION, "A record of model usage")
        return version

    @property
    def dollars(self) -> float:
        """The cost of the models that have a price. `unpriced_tokens` is the rest."""
        return sum(line.dollars or 0.0 for line in self.lines)

    @property
    def calls(self) -> int:
        """The number of model calls, all roles together."""
        return sum(line.calls for line in self.lines)

    @property
    def tokens(self) -> Tokens:
        """The tokens of all roles and models together."""
        return sum((line.tokens for line in self.lines), Tokens())

    @property
    def unpriced_tokens(self) -> int:
        """The number of tokens on models that have no price."""
        return sum(line.tokens.total for line in self.lines if line.dollars is None)

    def by_role(self) -> dict[str, "Usage"]:
        """Split the usage by the role's name, in the order of first use."""
        return self._grouped_by(lambda line: line.role)

    def by_model(self) -> dict[str, "Usage"]:
        """Split the usage by the model's id, in the order of first use."""
        return self._grouped_by(lambda line: line.model)

    def __add__(self, other: "Usage") -> "Usage":
        both = Usage(lines=self.lines + other.lines)
        alike = both._grouped_by(lambda line: repr((line.role, line.model, line.dollars is None)))
        return Usage(lines=tuple(usage._summed() for usage in alike.values()))

    def _summed(self) -> UsageLine:
        dollars = None if self.lines[0].dollars is None else self.dollars
        sums = {"calls": self.calls, "tokens": self.tokens, "dollars": dollars}
        return self.lines[0].model_copy(update=sums)

    def _grouped_by(self, key: Callable[[UsageLine], str]) -> dict[str, "Usage"]:
        groups: dict[str, list[UsageLine]] = {}
        for line in self.lines:
            groups.setdefault(key(line), []).append(line)
        return {name: Usage(lines=tuple(lines)) for name, lines in groups.items()}
