"""`squad routine`."""

from typing import Annotated

import typer

from squad_fleet.cli.automation_output import Force, run_jobs, show_standings
from squad_fleet.cli.output import JsonFlag, examples

app = typer.Typer(
    name="routine",
    help="Run SQUAD.md agents on their schedules.",
    epilog=examples("squad routine list", "squad routine run weekly-report"),
    no_args_is_help=True,
)


@app.command("list", epilog=examples("squad routine list --json"))
def list_(ctx: typer.Context, as_json: JsonFlag = False) -> None:
    """Show the routines and schedules, with their last and next runs."""
    columns = "squad name agents condition enabled next last_fired state detail"
    show_standings(ctx.obj, "routine", columns, as_json)


@app.command(epilog=examples("squad routine run", "squad routine run weekly-report"))
def run(
    ctx: typer.Context,
    name: Annotated[str | None, typer.Argument(help="Default: all that are due.")] = None,
    force: Force = False,
    as_json: JsonFlag = False,
) -> None:
    """Run one routine now, or all that have come due."""
    run_jobs(ctx.obj, "routine", name, force, as_json)
