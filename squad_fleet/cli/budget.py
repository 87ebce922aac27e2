"""`squad budget`."""

from typing import TYPE_CHECKING, Annotated

import typer

from squad_fleet.cli.output import JsonFlag, examples, print_json, print_table
from squad_fleet.core.errors import Unfinished
from squad_fleet.core.host import Host
from squad_fleet.core.text import counted, dollars

if TYPE_CHECKING:
    from squad_fleet.governance.budget.report import BudgetReport

app = typer.Typer()


@app.command(epilog=examples("squad budget", "squad budget --days 30 --json"))
def budget(
    ctx: typer.Context,
    days: Annotated[int, typer.Option(min=1, max=3660, help="How many days to show.")] = 7,
    as_json: JsonFlag = False,
) -> None:
    """Show spend by day, issue, role and model, beside the limits."""
    from squad_fleet.services.context import Context
    from squad_fleet.services.governance import budget_report

    with Context(ctx.obj) as context:
        report = budget_report(context, days)
    if as_json:
        print_json(ctx.obj, report)
    else:
        _show(ctx.obj, report)
    if report.problems and report.limits:
        raise Unfinished(f"What is left of the limits is unknown. {report.problems[0]}")


def _show(host: Host, report: "BudgetReport") -> None:
    host.say(
        f"{dollars(report.spent)} in {counted(report.runs, 'run')} since {report.since} (UTC)."
    )
    for problem in report.problems:
        host.say(f"That is only what this machine has kept: {problem}")
    if report.reserved:
        host.say(f"Running jobs hold another {dollars(report.reserved)}.")
    if report.unpriced_tokens:
        host.say(f"{report.unpriced_tokens:,} tokens went to models without a known price.")
    if not report.limits:
        host.say("No daily or weekly limit is set. Add `context.budget` to a SQUAD.md.")
    for squad, most in report.per_run.items():
        host.say(f"One run of squad {squad} may spend {dollars(most)}.")
    amounts = ["limit"] if report.problems else ["limit", "spent", "reserved", "left"]
    limits = [
        [row["squad"], row["period"], *(dollars(row[name]) for name in amounts)]
        for row in report.limits
    ]
    _table(host, ["Squad", "Period", *map(str.title, amounts)], limits)
    _table(host, ["Squad", "Priority", "Allocation"], [[*r.values()] for r in report.allocation])
    for name, totals in {
        "Day": report.by_day,
        "Squad": report.by_squad,
        "Issue": report.by_issue,
        "Role": report.by_role,
        "Model": report.by_model,
    }.items():
        _table(host, [name, "Spent"], [[key, dollars(total)] for key, total in totals.items()])


def _table(host: Host, header: list[str], rows: list[list[str]]) -> None:
    if rows:
        host.say("")
        print_table(host, header, rows)
