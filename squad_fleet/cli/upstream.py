"""`squad upstream`."""

from typing import Annotated

import typer

from squad_fleet.cli.output import JsonFlag, examples, print_json
from squad_fleet.core.errors import Unfinished
from squad_fleet.core.escape import one_line
from squad_fleet.core.text import counted

app = typer.Typer(
    name="upstream",
    help="Keep the list of squads above this one, in .squad/upstream.json.",
    epilog=examples("squad upstream add acme/platform", "squad upstream sync"),
    no_args_is_help=True,
)


@app.command(
    epilog=examples("squad upstream add acme/platform --ref v2", "squad upstream add ../org")
)
def add(
    ctx: typer.Context,
    source: Annotated[str, typer.Argument(help="A folder, owner/name, a git URL or an export.")],
    name: Annotated[str, typer.Option(help="Default: the last part of the source.")] = "",
    ref: Annotated[str, typer.Option(help="A branch or tag. Default: the default branch.")] = "",
) -> None:
    """Add an upstream."""
    from squad_fleet.fleet.discovery.upstreams import add_upstream
    from squad_fleet.services.context import Context

    ctx.obj.say(one_line(str(add_upstream(ctx.obj, Context(ctx.obj).root, source, name, ref))))


@app.command("list", epilog=examples("squad upstream list"))
def list_(ctx: typer.Context, as_json: JsonFlag = False) -> None:
    """Show the upstreams."""
    from squad_fleet.fleet.discovery.lists import read_entries
    from squad_fleet.fleet.formats import UPSTREAMS
    from squad_fleet.services.context import Context

    upstreams = read_entries(ctx.obj, Context(ctx.obj).root, UPSTREAMS)
    if as_json:
        print_json(ctx.obj, {"upstreams": upstreams})
    elif not upstreams:
        ctx.obj.progress("There are no upstreams. Add one with `squad upstream add`.")
    else:
        ctx.obj.say("\n".join(one_line(str(upstream)) for upstream in upstreams))


@app.command(epilog=examples("squad upstream remove platform"))
def remove(ctx: typer.Context, name: Annotated[str, typer.Argument(help="The upstream.")]) -> None:
    """Remove an upstream, and the copy of it that was synced."""
    from squad_fleet.fleet.discovery.upstreams import remove_upstream
    from squad_fleet.services.context import Context

    ctx.obj.say(f"Removed {remove_upstream(ctx.obj, Context(ctx.obj).root, name)}.")


@app.command(epilog=examples("squad upstream sync", "squad upstream sync platform"))
def sync(
    ctx: typer.Context,
    name: Annotated[str, typer.Argument(help="Default: all of them.")] = "",
    as_json: JsonFlag = False,
) -> None:
    """Check that each upstream can be read, and fetch those that are not on GitHub."""
    from squad_fleet.fleet.discovery.upstreams import sync_upstreams
    from squad_fleet.services.context import Context
    from squad_fleet.services.discovery import discovery_for

    with Context(ctx.obj) as context:
        results = sync_upstreams(ctx.obj, context.root, discovery_for(context), name)
    if as_json:
        print_json(ctx.obj, {"upstreams": results})
    elif not results:
        ctx.obj.progress("There are no upstreams. Add one with `squad upstream add`.")
    else:
        ctx.obj.say("\n".join(one_line(f"{it.name}: {it.problem or 'synced'}") for it in results))
    if failed := [result for result in results if result.problem]:
        raise Unfinished(f"{counted(len(failed), 'upstream')} could not be synced.")
