"""Printing a result as JSON or as a table."""

import json
from collections.abc import Iterable, Sequence

from squad_fleet.core.escape import one_line, terminal
from squad_fleet.core.host import Host


def print_json(host: Host, result: object) -> None:
    """Print a result as JSON, dataclasses and models included."""
    from pydantic_core import to_jsonable_python

    # An escaped bracket reads back the same but cannot start an Actions log command.
    host.say(json.dumps(to_jsonable_python(result), indent=2).replace("##[", "##\\u005b"))


def print_table(host: Host, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Print a table without borders or secrets. Cells fold on a terminal, and never in a pipe."""
    from rich.console import Console
    from rich.table import Column, Table
    from rich.text import Text

    table = Table(*(Column(name, overflow="fold") for name in header), box=None, pad_edge=False)
    for row in rows:
        table.add_row(*(Text(terminal(host.secrets.redact(one_line(str(cell))))) for cell in row))
    width = None if host.stdout.isatty() else 10_000
    console = Console(file=host.stdout, width=width, no_color=bool(host.env.get("NO_COLOR")))
    with console.capture() as drawn:
        console.print(table)
    host.stdout.writelines(f"{line.rstrip()}\n" for line in drawn.get().splitlines())
