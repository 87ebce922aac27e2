"""`squad event`: what the Action runs."""

from typing import Annotated

import typer

from squad_fleet.cli.output import JsonFlag, examples, print_json

app = typer.Typer()


@app.command(epilog=examples("GITHUB_EVENT_NAME=issues GITHUB_EVENT_PATH=event.json squad event"))
def event(
    ctx: typer.Context,
    model: Annotated[str | None, typer.Option(help="Use this model for this run.")] = None,
    budget: Annotated[float | None, typer.Option(help="The most dollars to spend.")] = None,
    needs: Annotated[
        bool, typer.Option("--needs", help="Only list what must be installed for this event.")
    ] = False,
    as_json: JsonFlag = False,
) -> None:
    """Act on the event that started this GitHub Actions job."""
    from squad_fleet.action.events import handle_event, required_installs
    from squad_fleet.action.result import write_step_files
    from squad_fleet.services.context import Context

    host = ctx.obj
    with Context(host, {"model": model, "budget": budget}) as context:
        if needs:
            host.say(" ".join(required_installs(context)))
            return
        result = handle_event(context)
    write_step_files(host, result)
    if as_json:
        outputs = {name.replace("-", "_"): value for name, value in result.outputs.items()}
        print_json(host, outputs | {"cost_usd": result.dollars, "lines": result.lines})
    elif result.lines or not result.error:
        host.say(f"{result.headline}: {result.pull_request_url}".removesuffix(": "))
        for line in result.lines:
            host.say(f"- {line}")
    if result.error:
        raise result.error
