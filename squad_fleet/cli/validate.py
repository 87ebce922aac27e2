"""`squad validate`."""

from pathlib import Path
from typing import Annotated

import typer

from squad_fleet.cli.output import JsonFlag, examples, print_json
from squad_fleet.core.errors import BadInput
from squad_fleet.core.text import counted

app = typer.Typer()


@app.command(epilog=examples("squad validate", "squad validate draft.json --kind manifest"))
def validate(
    ctx: typer.Context,
    paths: Annotated[
        list[Path] | None, typer.Argument(help="Files or folders. Default: this project.")
    ] = None,
    kind: Annotated[
        str | None, typer.Option(help="The kind of file, where its name does not tell.")
    ] = None,
    as_json: JsonFlag = False,
) -> None:
    """Check the project's squad files, and name each problem."""
    from squad_fleet.governance.definitions.reader import misplaced_definitions
    from squad_fleet.services.context import Context
    from squad_fleet.services.validation import validate_paths

    host = ctx.obj
    root = Context(host).root
    findings = validate_paths(paths or [root], host.cwd, kind)
    for warning in [] if paths else misplaced_definitions(root, host.cwd):
        host.progress(f"warning: {warning}")
    if as_json:
        print_json(host, {"files": findings})
    else:
        for finding in findings:
            for line in finding.problems or ["ok"]:
                host.say(line if line.startswith(finding.path) else f"{finding.path}: {line}")
    if not findings:
        host.progress("There are no squad files to check. `squad init` writes the first ones.")
    if invalid := [finding for finding in findings if not finding.ok]:
        raise BadInput(f"Problems in {counted(len(invalid), 'file')}. Fix them and run this again.")
