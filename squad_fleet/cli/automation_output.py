"""What `squad trigger`, `squad routine` and `squad task` share."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import TYPE_CHECKING, Annotated

import typer

from squad_fleet.cli.output import print_json, print_table
from squad_fleet.core.errors import Unfinished
from squad_fleet.core.escape import one_line
from squad_fleet.core.host import Host
from squad_fleet.core.text import shorten

if TYPE_CHECKING:
    from squad_fleet.jobs.outcome import JobOutcome

Force = Annotated[bool, typer.Option("--force", help="Run it even during its cooldown.")]


def show_rows(
    host: Host, noun: str, rows: Sequence[Mapping[str, object]], columns: str, as_json: bool
) -> None:
    """`columns` names the keys that the table shows."""
    if as_json:
        print_json(host, {noun: rows})
    elif rows:
        header = [key.replace("_", " ").capitalize() for key in columns.split()]
        print_table(host, header, [[_cell(row[key]) for key in columns.split()] for row in rows])
    else:
        host.progress(f"There are no {noun}.")


def show_outcomes(host: Host, outcomes: Sequence[JobOutcome], as_json: bool) -> None:
    """Exits with the status of the first that did not get through."""
    if as_json:
        print_json(host, {"runs": [outcome.as_json() for outcome in outcomes]})
    elif not outcomes:
        host.progress("Nothing is due.")
    for outcome in outcomes:
        if outcome.error:
            host.progress(f"squad: {outcome}")
        elif not as_json:
            host.say(str(outcome))
    if error := next((outcome.error for outcome in outcomes if outcome.error), None):
        raise typer.Exit(error.exit_status)


def show_standings(host: Host, kind: str, columns: str, as_json: bool) -> None:
    from squad_fleet.services.automation import list_with_history
    from squad_fleet.services.context import Context

    with Context(host) as context:
        rows, error = list_with_history(context, kind)
    show_rows(host, f"{kind}s", rows, columns, as_json)
    if error:
        raise Unfinished(f"Their runs are unknown. {error}")


def run_jobs(host: Host, kind: str, name: str | None, force: bool, as_json: bool) -> None:
    from squad_fleet.services.automation import run_by_hand
    from squad_fleet.services.context import Context

    if force and name is None:
        raise typer.BadParameter(f"needs the name of a {kind}", param_hint="--force")
    with Context(host) as context:
        outcomes = run_by_hand(context, kind, name, force=force)
    show_outcomes(host, outcomes, as_json)


def _cell(value: object) -> str:
    if isinstance(value, datetime):
        return f"{value:%Y-%m-%d %H:%M} UTC"
    if isinstance(value, bool):
        return "yes" if value else "no"
    text = ", ".join(value) if isinstance(value, list) else "" if value is None else str(value)
    return shorten(one_line(text), 200) or "-"
