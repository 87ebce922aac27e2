"""A squad's limits on spend."""

import re

from pydantic import AliasChoices, Field

from squad_fleet.governance.definitions.document import DefinitionFile
from squad_fleet.governance.definitions.values import Dollars, StrictYaml

# A line or a row such as `- **Daily limit:** $30` or `| Weekly | 150 USD |`.
_IN_WORDS = re.compile(
    r"^[-*+| ]{0,9}(?:total |max(?:imum)? )?(daily|weekly|monthly|per[ _-]run)"
    r"(?: (?:limit|budget|cap|spend|total)){0,2}[*: |=–—-]{1,80}\$? ?"
    r"(\d{1,3}(?:,\d{3}){1,2}|\d{1,9}(?:\.\d+)?)(?![\d,.]*\d| ?[%k]| (?!usd|dollars|per)[a-z])",
    re.IGNORECASE | re.MULTILINE,
)


class SpendLimits(StrictYaml):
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


def read_limits(document: DefinitionFile) -> SpendLimits:
    """Each dialect has its own place for them. Of two values for one limit, the lower holds."""
    places = [document.front["context", "budget"], document.front["cost", "budget"]]
    lowest: dict[str, float] = {}
    for block in [*places, *document.blocks("budget", stops_runs=True)]:
        if limits := block.read(SpendLimits, stops_runs=True):
            for name, amount in limits.model_dump(exclude_none=True).items():
                lowest[name] = min(amount, lowest.get(name, amount))
    for period, typed in _IN_WORDS.findall(document.text("budget", "limits", "budget limits")):
        name, amount = re.sub(r"[ -]", "_", period.lower()), float(typed.replace(",", ""))
        lowest[name] = min(amount, lowest.get(name, amount))
    return SpendLimits.model_validate(lowest)
