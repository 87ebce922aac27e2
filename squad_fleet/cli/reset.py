"""`squad reset`."""

from typing import Annotated

import typer

from squad_fleet.cli.output import JsonFlag, examples, print_json
from squad_fleet.core.text import counted

app = typer.Typer()


@app.command(epilog=examples("squad reset", "squad reset --yes"))
def reset(
    ctx: typer.Context,
    yes: Annotated[bool, typer.Option("--yes", "-y", help="Do not ask first.")] = False,
    as_json: JsonFlag = False,
) -> None:
    """Remove the local handoffs in .contextkit/squad/."""
    from squad_fleet.pipeline.local import task_list
    from squad_fleet.pipeline.local.folder import SquadFolder
    from squad_fleet.pipeline.local.task_list import TaskList
    from squad_fleet.services.context import Context

    host = ctx.obj
    removed = task_list.reset(TaskList(host, SquadFolder(Context(host).root.resolve())), yes)
    if as_json:
        print_json(host, {"removed": removed})
    else:
        host.say(f"Removed {counted(len(removed), 'file')}." if removed else "Nothing to reset.")
