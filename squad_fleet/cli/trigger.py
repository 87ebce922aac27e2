"""`squad trigger`."""

from typing import Annotated

import typer

from squad_fleet.cli.automation_output import Force, run_jobs, show_rows, show_standings
from squad_fleet.cli.output import JsonFlag, examples
from squad_fleet.core.errors import BadInput

app = typer.Typer(
    name="trigger",
    help="Start SQUAD.md agents when a condition holds.",
    epilog=examples("squad trigger list", "squad trigger fire overspend"),
    no_args_is_help=True,
)


@app.command("list", epilog=examples("squad trigger list --json"))
def list_(ctx: typer.Context, as_json: JsonFlag = False) -> None:
    """Show the triggers, in the order in which they fire."""
    from squad_fleet.services import automation
    from squad_fleet.services.context import Context

    with Context(ctx.obj) as context:
        rows = automation.list_definitions(context, "trigger")
    columns = "squad name agents priority cooldown_seconds enabled kind condition"
    show_rows(ctx.obj, "triggers", rows, columns, as_json)


@app.command(epilog=examples("squad trigger sync"))
def sync(ctx: typer.Context, as_json: JsonFlag = False) -> None:
    """Start new schedules counting, and try each SQL condition. Nothing fires."""
    from squad_fleet.services import automation
    from squad_fleet.services.context import Context

    with Context(ctx.obj) as context:
        rows = automation.sync_triggers(context)
    show_rows(ctx.obj, "triggers", rows, "squad name kind holds problem", as_json)
    if broken := [str(row["name"]) for row in rows if row["problem"]]:
        raise BadInput(f"Until it is mended, this cannot fire: {', '.join(broken)}.")


@app.command(epilog=examples("squad trigger fire", "squad trigger fire research/overspend --force"))
def fire(
    ctx: typer.Context,
    name: Annotated[str | None, typer.Argument(help="Default: all that are due.")] = None,
    force: Force = False,
    as_json: JsonFlag = False,
) -> None:
    """Fire one trigger whatever its condition says, or all whose conditions hold."""
    run_jobs(ctx.obj, "trigger", name, force, as_json)


@app.command(epilog=examples("squad trigger status --json"))
def status(ctx: typer.Context, as_json: JsonFlag = False) -> None:
    """Show when each trigger last fired, what came of it, and its cooldown."""
    columns = "squad name fired last_fired state cooldown_until next detail"
    show_standings(ctx.obj, "trigger", columns, as_json)
