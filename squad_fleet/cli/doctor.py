"""`squad doctor`."""

import typer

from squad_fleet.cli.output import JsonFlag, examples, print_json
from squad_fleet.core.errors import SquadError
from squad_fleet.core.escape import one_line
from squad_fleet.core.text import counted

app = typer.Typer()


@app.command(epilog=examples("squad doctor", "squad doctor --json"))
def doctor(ctx: typer.Context, as_json: JsonFlag = False) -> None:
    """Check the set-up without spending anything, and give each fix."""
    from squad_fleet.services.context import Context
    from squad_fleet.setup.doctor import run_checks

    host, checks = ctx.obj, []
    with Context(host) as context:
        for name, finding in run_checks(context):
            checks.append({"name": name, "status": finding.status, "detail": finding.detail})
            if not as_json:
                host.say(f"{finding.status:<8} {name:<14} {one_line(finding.detail)}")
    failures = sum(check["status"] == "failed" for check in checks)
    if as_json:
        print_json(host, {"ok": not failures, "checks": checks})
    if failures:
        raise SquadError(f"{counted(failures, 'check')} failed. Each one names its fix.")
