"""`squad registry`."""

from typing import Annotated

import typer

from squad_fleet.cli.output import JsonFlag, examples, print_json
from squad_fleet.core.escape import one_line

app = typer.Typer(
    name="registry",
    help="Keep the list of peer squads in .squad/squad-registry.json.",
    epilog=examples("squad registry add platform acme/platform", "squad registry list"),
    no_args_is_help=True,
)


@app.command(
    epilog=examples(
        "squad registry add platform acme/platform",
        "squad registry add web ../web",
        "squad registry add everyone acme/hq --central",
    )
)
def add(
    ctx: typer.Context,
    name: Annotated[str, typer.Argument(help="What to call the entry.")],
    place: Annotated[str, typer.Argument(help="A folder, owner/name or a repository's URL.")],
    central: Annotated[
        bool, typer.Option("--central", help="Take every squad in the registry that is there.")
    ] = False,
) -> None:
    """Add a squad, or a central registry, after checking that it can be read."""
    from squad_fleet.fleet.discovery.lists import add_peer
    from squad_fleet.services.context import Context
    from squad_fleet.services.discovery import discovery_for

    with Context(ctx.obj) as context:
        found = add_peer(
            ctx.obj, context.root, discovery_for(context), name, place, central=central
        )
    for squad in found.squads:
        ctx.obj.say(one_line(str(squad)))
    for problem in found.problems:
        ctx.obj.progress(f"warning: {one_line(problem)}")


@app.command("list", epilog=examples("squad registry list"))
def list_(ctx: typer.Context, as_json: JsonFlag = False) -> None:
    """Show the entries."""
    from squad_fleet.fleet.discovery.lists import read_entries
    from squad_fleet.fleet.formats import REGISTRY
    from squad_fleet.services.context import Context

    peers = read_entries(ctx.obj, Context(ctx.obj).root, REGISTRY)
    if as_json:
        print_json(ctx.obj, {"entries": peers})
    elif not peers:
        ctx.obj.progress("The registry is empty. Add a squad with `squad registry add`.")
    else:
        ctx.obj.say("\n".join(one_line(f"{peer.name or '-'} → {peer.path}") for peer in peers))


@app.command(epilog=examples("squad registry remove platform"))
def remove(ctx: typer.Context, name: Annotated[str, typer.Argument(help="The entry.")]) -> None:
    """Remove an entry."""
    from squad_fleet.fleet.discovery.lists import remove_entry
    from squad_fleet.fleet.formats import REGISTRY
    from squad_fleet.services.context import Context

    ctx.obj.say(f"Removed {remove_entry(ctx.obj, Context(ctx.obj).root, REGISTRY, name)}.")
