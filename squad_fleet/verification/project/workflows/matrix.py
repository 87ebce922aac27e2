"""Expands a job's matrix into its rows."""

import itertools
import math
from collections.abc import Iterator
from typing import Any

from squad_fleet.core.errors import BadInput
from squad_fleet.verification.project.workflows.expressions import ExpressionScope, label
from squad_fleet.verification.project.workflows.values import (
    PartlyKnown,
    Unknown,
    compare,
    listed,
    member,
    weight,
)

MAX_ROWS = 256
MAX_COMBINATIONS = 4096
"""The size of the product before `exclude`."""


def matrix_rows(written: Any, scope: ExpressionScope) -> list[dict[str, Any]]:
    """List the rows in GitHub's order. Raises BadInput if there are too many, or none."""
    matrix = scope.value(written)
    if isinstance(matrix, Unknown):
        return [PartlyKnown({})]
    if not matrix:
        return [{}]
    if not isinstance(matrix, dict):
        raise BadInput("its matrix does not hold keys and values")
    axes = {key: listed(it) for key, it in matrix.items() if key not in {"include", "exclude"}}
    include, exclude = (
        [entry for entry in listed(matrix.get(key)) if isinstance(entry, dict)]
        for key in ("include", "exclude")
    )
    too_many = BadInput(f"its matrix has more than {MAX_ROWS} rows")
    combinations = math.prod(map(len, axes.values()))
    if combinations > MAX_COMBINATIONS:
        raise too_many
    scope.limit.spend(combinations * (len(axes) + weight(include) + weight(exclude)) // 10)
    product = (dict(zip(axes, it, strict=True)) for it in itertools.product(*axes.values()))
    rows = [row for row in product if row and not any(_matches(row, it) for it in exclude)]
    rows = [*rows, *_include(include, rows, axes)]
    if len(rows) > MAX_ROWS:
        raise too_many
    if isinstance(matrix.get("include"), Unknown):
        return [PartlyKnown(row) for row in rows or [{}]]
    if not rows:
        raise BadInput("its matrix has no rows")
    return rows


def flattened(row: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, str]]:
    """List a row's known values as text, with keys such as `a.b` for nested ones."""
    for key, value in row.items():
        if isinstance(value, dict):
            yield from flattened(value, f"{prefix}{key}.")
        elif not isinstance(value, Unknown):
            yield label(prefix + key), ", ".join(label(it, 500) for it in listed(value))


def _include(
    entries: list[dict[str, Any]], rows: list[dict[str, Any]], axes: dict[str, Any]
) -> Iterator[dict[str, Any]]:
    """Add each entry to the rows whose own values it leaves alone. Yield those that fit none."""
    for entry in entries:
        original = {key: value for key, value in entry.items() if key in axes}
        fitting = [row for row in rows if _matches(row, original)]
        for row in fitting:
            row.update({key: value for key, value in entry.items() if key not in axes})
        if not fitting:
            yield entry


def _matches(value: Any, pattern: Any) -> bool:
    """Tell whether the value has all that the pattern has."""
    if isinstance(pattern, dict):
        return all(_matches(member(value, key), part) for key, part in pattern.items())
    if isinstance(pattern, list):
        return all(_matches(member(value, index), part) for index, part in enumerate(pattern))
    return compare("==", value, pattern) is True
