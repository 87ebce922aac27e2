"""A squad's limits on spend."""

from pydantic import AliasChoices, Field

from squad_fleet.governance.definitions.document import Document
from squad_fleet.governance.definitions.values import Dollars, Keyed


class Limits(Keyed):
    daily: Dollars = Field(None, validation_alias=AliasChoices("daily", "daily_usd"))
    weekly: Dollars = Field(None, validation_alias=AliasChoices("weekly", "weekly_usd"))
    monthly: Dollars = Field(None, validation_alias=AliasChoices("monthly", "monthly_usd"))
    per_run: Dollars = Field(
        None,
        validation_alias=AliasChoices("per_run", "per_run_usd", "perexecution", "per_execution"),
    )

    @property
    def by_period(self) -> dict[str, float]:
        return self.model_dump(exclude={"per_run"}, exclude_none=True)


def read_limits(document: Document) -> Limits:
    """Each dialect has its own place for them. Of two values for one limit, the lower holds."""
    places = [document.front["context", "budget"], document.front["cost", "budget"]]
    lowest: dict[str, float] = {}
    for block in [*places, *document.blocks("budget", stops_runs=True)]:
        if limits := block.read(Limits, stops_runs=True):
            for name, amount in limits.model_dump(exclude_none=True).items():
                lowest[name] = min(amount, lowest.get(name, amount))
    return Limits.model_validate(lowest)
