"""`squad run`."""

from typing import TYPE_CHECKING, Annotated

import typer

from squad_fleet.cli.output import JsonFlag, examples, print_json
from squad_fleet.core.errors import BadInput
from squad_fleet.core.host import Host

if TYPE_CHECKING:
    from squad_fleet.pipeline.report import Report

app = typer.Typer()


@app.command(epilog=examples("squad run --issue 12", "squad run --issue 12 --budget 10 --json"))
def run(
    ctx: typer.Context,
    issue: Annotated[
        int | None, typer.Option(min=1, help="Work on this issue, up to a draft pull request.")
    ] = None,
    model: Annotated[str | None, typer.Option(help="Use this model for this run.")] = None,
    budget: Annotated[float | None, typer.Option(help="The most dollars to spend.")] = None,
    as_json: JsonFlag = False,
) -> None:
    """Take an issue or a task through the roles, to a verified commit."""
    from squad_fleet.wiring.issue import work_on_issue_by_command
    from squad_fleet.wiring.session import Session

    if issue is None:
        raise BadInput("Name a task, or an issue with --issue.")
    with Session(ctx.obj, model=model, budget=budget) as session:
        report = work_on_issue_by_command(session, issue)
    show_report(ctx.obj, report, as_json)


def show_report(host: Host, report: "Report", as_json: bool) -> None:
    """Ends the command with the report's exit status."""
    from squad_fleet.pipeline.summary import cost

    if as_json:
        print_json(host, report.as_json())
    elif not report.error:
        place = report.pull_request_url or report.branch or report.reason
        outcome = report.outcome.replace("_", " ").capitalize()
        host.say(f"{outcome} ({cost(report.usage)}): {place}".removesuffix(": "))
        for line in [*report.questions, *report.problems]:
            host.say(f"- {line}")
    raise report.error or typer.Exit(report.exit_status)
