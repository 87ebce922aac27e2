"""`squad discover`."""

from typing import Annotated

import typer

from squad_fleet.cli.output import JsonFlag, examples, print_json
from squad_fleet.core.errors import Unfinished
from squad_fleet.core.escape import one_line

app = typer.Typer()


@app.command(epilog=examples("squad discover", "squad discover --org acme --capability helm"))
def discover(
    ctx: typer.Context,
    org: Annotated[
        list[str] | None, typer.Option(help="Also search this organisation's repositories.")
    ] = None,
    capability: Annotated[
        list[str] | None,
        typer.Option("--capability", "-c", help="Only squads that have this capability."),
    ] = None,
    as_json: JsonFlag = False,
) -> None:
    """List the squads that this one can delegate to."""
    from squad_fleet.services.context import Context
    from squad_fleet.services.discovery import directory

    host = ctx.obj
    with Context(host) as context:
        everyone = directory(context, org or [])
    squads = everyone.having(capability or []).squads
    if as_json:
        print_json(host, {"squads": [s.summary for s in squads], "problems": everyone.problems})
    elif squads:
        host.say("\n".join(one_line(str(squad)) for squad in squads))
    elif everyone.squads:
        host.progress("No squad has that capability. Leave out --capability to see them all.")
    elif not everyone.problems:
        host.progress("No squads found. Add one with `squad registry add`, or pass --org.")
    for problem in everyone.problems:
        host.progress(f"warning: {one_line(problem)}")
    if not everyone.complete:
        raise Unfinished("Some sources could not be read, so there may be more squads.")
