"""`squad sync`."""

from pathlib import Path
from typing import Annotated

import typer

from squad_fleet.cli.output import JsonFlag, examples, print_json
from squad_fleet.core.errors import Unfinished
from squad_fleet.core.host import Host

app = typer.Typer()


@app.command(
    epilog=examples(
        "squad sync",
        "squad sync session.jsonl",
        'squad ask "How should we store money?" | squad sync -',
    )
)
def sync(
    ctx: typer.Context,
    transcripts: Annotated[
        list[Path] | None,
        typer.Argument(help="Text, JSON Lines, or - for standard input. Default: local handoffs."),
    ] = None,
    as_json: JsonFlag = False,
) -> None:
    """Fold what was learned into the team's history and decisions."""
    from squad_fleet.core.files import decode, read_bytes
    from squad_fleet.core.text import counted, shorten
    from squad_fleet.services import syncing
    from squad_fleet.services.context import Context
    from squad_fleet.team.layers import MAX_BYTES

    host: Host = ctx.obj
    texts = [
        host.piped()
        if str(file) == "-"
        else decode(read_bytes(host.cwd / file, MAX_BYTES), str(file))
        for file in transcripts or []
    ]
    with Context(host) as context:
        synced = syncing.sync_memory(context, texts)
    if as_json:
        print_json(host, synced)
    else:
        for addition in synced.added:
            host.say(f"{addition.path}: {shorten(addition.text.splitlines()[0], 120)}")
        host.say(
            f"Added {counted(len(synced.added), 'entry', 'entries')}, "
            f"and folded in {counted(len(synced.folded), 'file')}."
        )
    if synced.problems:
        raise Unfinished(" ".join(synced.problems))
