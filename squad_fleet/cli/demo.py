"""`squad demo`."""

from pathlib import Path
from typing import Annotated

import typer

from squad_fleet.cli.output import JsonFlag, examples, print_json

app = typer.Typer()


@app.command(epilog=examples("squad demo", "squad demo --dir tour --json", "squad demo --live"))
def demo(
    ctx: typer.Context,
    folder: Annotated[
        Path | None,
        typer.Option("--dir", metavar="DIR", help="A new folder for the demo's repositories."),
    ] = None,
    live: Annotated[
        bool, typer.Option("--live", help="Let Claude work on the first issue, at your cost.")
    ] = False,
    as_json: JsonFlag = False,
) -> None:
    """Watch an issue become a draft pull request. Needs no keys."""
    from squad_fleet.cli.main import run
    from squad_fleet.demo.screen import DemoScreen
    from squad_fleet.demo.tour import run_tour

    host = ctx.obj
    screen = DemoScreen(host, host.stderr if as_json else host.stdout)
    result = run_tour(host, screen, run, folder, live=live)
    if as_json:
        print_json(host, result)
