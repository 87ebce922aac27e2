"""`squad poll` and `squad watch`: following delegations and the fleet."""

from __future__ import annotations

from collections.abc import Callable
from datetime import timedelta
from functools import partial
from typing import TYPE_CHECKING, Annotated

import typer

from squad_fleet.cli.delegate import Orgs
from squad_fleet.cli.output import JsonFlag, examples, print_json, print_table
from squad_fleet.core.errors import BadInput, SquadError, Unfinished
from squad_fleet.core.host import Host
from squad_fleet.core.text import parse_duration

if TYPE_CHECKING:
    from squad_fleet.fleet.polling.report import PollReport
    from squad_fleet.services.context import Context
    from squad_fleet.services.polling.poll import ClaimStep

app = typer.Typer()

_SHORTEST_INTERVAL = timedelta(seconds=10)
Work = Annotated[
    bool, typer.Option("--work", help="Also work, on this machine, on issues that can go on.")
]


@app.command(epilog=examples("squad poll", "squad poll --org acme --json"))
def poll(
    ctx: typer.Context, org: Orgs = None, work: Work = False, as_json: JsonFlag = False
) -> None:
    """Follow our delegations and collect the fleet's open work, once."""
    if not _one_pass(ctx.obj, True, org or [], work, as_json).complete:
        raise Unfinished("The poll is incomplete. Mend any problem above, and poll again.")


@app.command(epilog=examples("squad watch", "squad watch --fleet --interval 5m --route-gpu devbox"))
def watch(
    ctx: typer.Context,
    fleet: Annotated[
        bool, typer.Option("--fleet", help="Poll the whole fleet, not only our delegations.")
    ] = False,
    interval: Annotated[str, typer.Option(help="The pause; a bare number is minutes.")] = "10m",
    route_gpu: Annotated[
        str | None, typer.Option(metavar="MACHINE", help="Send GPU work to this machine.")
    ] = None,
    org: Orgs = None,
    work: Work = False,
    as_json: JsonFlag = False,
) -> None:
    """Poll and take the work meant for this machine, until stopped."""
    from squad_fleet.services.polling.watch import claim_step

    claim = partial(claim_step, route_gpu=route_gpu)
    host, pause, started = ctx.obj, _interval(interval), False
    try:
        while True:
            limited_until = None
            try:
                limited_until = _one_pass(
                    host, fleet or bool(org), org or [], work, as_json, claim
                ).limited_until
            except SquadError as error:
                if not started:
                    raise
                host.progress(f"squad: {error}")
            now, started = host.clock.now(), True
            next_pass = max(now + pause, limited_until or now)
            host.progress(f"Next poll at {next_pass:%H:%M:%S} UTC.")
            host.clock.sleep((next_pass - now).total_seconds())
    except KeyboardInterrupt:
        host.progress("Stopped.")


def _one_pass(
    host: Host,
    whole_fleet: bool,
    orgs: list[str],
    work: bool,
    as_json: bool,
    claim: Callable[[Context], ClaimStep] | None = None,
) -> PollReport:
    """In a context of its own, so that a long watch sees changes to the config."""
    from squad_fleet.services.context import Context
    from squad_fleet.services.polling import poll as polling

    with Context(host, works_here=work) as context:
        report = polling.run_poll(
            context, whole_fleet=whole_fleet, orgs=orgs, claim=claim(context) if claim else None
        )
        show(context, report, as_json)
    return report


def show(context: Context, report: PollReport, as_json: bool = False) -> None:
    from squad_fleet.fleet.polling import summary
    from squad_fleet.services.polling.poll import for_output

    host, report = context.host, for_output(context, report)
    for line in [*report.news, *(f"Problem: {problem.text}" for problem in report.problems)]:
        host.progress(line)
    if as_json:
        print_json(host, summary.as_json(report, context.github.urls, context.github.counts))
        return
    for header, rows in summary.tables(report, context.config.fleet):
        print_table(host, header, rows)
        host.say("")
    host.say("\n".join(summary.closing_lines(report)))


def _interval(typed: str) -> timedelta:
    try:
        pause = parse_duration(f"{typed}m" if typed.strip()[-1:].isdigit() else typed)
    except ValueError as error:
        raise BadInput(f"--interval: {error}.") from error
    if pause < _SHORTEST_INTERVAL:
        raise BadInput("--interval must be at least 10s, to stay within GitHub's limits.")
    return pause
