"""What a SQL condition means, whichever engine runs it."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from importlib.util import find_spec
from typing import TypeVar

from squad_fleet.core.errors import BadInput

T = TypeVar("T")
MAX_ROWS = 1000
Rows = Sequence[Sequence[object]]


class BadCondition(BadInput):
    """It could not be evaluated, which is not the same as false."""


@dataclass(frozen=True)
class SqlTable:
    columns: Mapping[str, str]
    """Types that both engines know, by name."""
    rows: Callable[[], Rows]

    def records(self) -> list[dict[str, object]]:
        return [dict(zip(self.columns, row, strict=True)) for row in self.rows()]


def tables_named_in(query: str, tables: Mapping[str, T]) -> dict[str, T]:
    """Only these are loaded, so that one broken source leaves other conditions alone."""
    words = set(re.findall(r"\w+", query.lower()))
    return {name: table for name, table in tables.items() if name.lower() in words}


def any_row_is_true(rows: Rows) -> bool:
    """True if any row is. NULL, and no row at all, are false."""
    if len(rows) > MAX_ROWS:
        raise BadCondition(f"The condition gives over {MAX_ROWS} rows. Use SELECT EXISTS (...).")
    if any(len(row) != 1 or not isinstance(row[0], bool | None) for row in rows):
        raise BadCondition(
            "The condition must give one column of true or false, as in SELECT count(*) > 0."
        )
    return any(row[0] for row in rows)


def too_slow(seconds: float) -> BadCondition:
    return BadCondition(
        f"The condition was stopped after {seconds:g} s. Simplify it, or raise `seconds` "
        "under [triggers]."
    )


def cannot_run(cause: str) -> BadCondition:
    first_line = cause.strip().partition("\n")[0].rstrip(".!")
    return BadCondition(f"The condition cannot run: {first_line}.")


def require_extra(module: str, extra: str) -> None:
    if not find_spec(module):
        raise BadCondition(f"SQL conditions need {module}: pip install 'squad-fleet[{extra}]'.")
