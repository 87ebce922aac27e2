"""`squad task`."""

from typing import Annotated

import typer

from squad_fleet.cli.automation_output import show_outcomes, show_rows
from squad_fleet.cli.output import JsonFlag, examples

app = typer.Typer(
    name="task",
    help="Run .squad/cross-machine/tasks/ on capable machines.",
    epilog=examples("squad task list", "squad task run train"),
    no_args_is_help=True,
)


@app.command("list", epilog=examples("squad task list --json"))
def list_(ctx: typer.Context, as_json: JsonFlag = False) -> None:
    """Show each task, and the machine that it waits for or how it ended."""
    from squad_fleet.services.context import Context
    from squad_fleet.services.machines import task_rows

    with Context(ctx.obj) as context:
        show_rows(
            ctx.obj,
            "tasks",
            list(task_rows(context.trusted_or_local())),
            "id state detail",
            as_json,
        )


@app.command(epilog=examples("squad task run train"))
def run(
    ctx: typer.Context,
    id: Annotated[str, typer.Argument(help="The task's `id`.")],
    as_json: JsonFlag = False,
) -> None:
    """Claim one task, run it on this machine and deliver its result."""
    from squad_fleet.services.context import Context
    from squad_fleet.services.machines import run_task

    with Context(ctx.obj) as context:
        outcome = run_task(context.trusted_or_local(), id)
    show_outcomes(ctx.obj, [outcome], as_json)
