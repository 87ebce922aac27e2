"""`squad init`."""

from typing import Annotated

import typer

from squad_fleet.cli.output import JsonFlag, examples, print_json
from squad_fleet.core.errors import BadInput

app = typer.Typer()


@app.command(
    epilog=examples(
        "squad init", "squad init --action acme/squad-fleet@v1 --squad web", "squad init --global"
    )
)
def init(
    ctx: typer.Context,
    action: Annotated[
        str | None,
        typer.Option(
            metavar="OWNER/REPO@REF",
            help="Where workflows find the Action. Default: where this copy was installed from.",
        ),
    ] = None,
    squad: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="Also write a SQUAD.md, with a budget and approvals."),
    ] = None,
    personal: Annotated[
        bool, typer.Option("--global", help="Write only your own team, in ~/.claude/squad.")
    ] = False,
    as_json: JsonFlag = False,
) -> None:
    """Write the workflows, manifest and team; overwrite nothing."""
    from squad_fleet.services.context import Context
    from squad_fleet.setup.init import init_global, init_project

    host = ctx.obj
    if personal and (action or squad):
        raise BadInput("--global writes only a team. Use --action and --squad without it.")
    with Context(host) as context:
        result = init_global(host) if personal else init_project(context, action, squad)
    if as_json:
        print_json(host, result)
        return
    lines = [*(f"Wrote {path}" for path in result.written), *(f"Kept {p}" for p in result.kept)]
    steps = [f"  {number}. {step}" for number, step in enumerate(result.next_steps, 1)]
    blocks = [
        "\n".join(lines) or "Nothing was missing.",
        *result.notes,
        "\n".join(["Next:", *steps]),
    ]
    host.say("\n\n".join(blocks))
