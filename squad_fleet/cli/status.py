"""`squad status`."""

import typer

from squad_fleet.cli.output import JsonFlag, examples, print_json, print_table
from squad_fleet.core.host import Host

app = typer.Typer()


@app.command(epilog=examples("squad status", "squad status --json"))
def status(ctx: typer.Context, as_json: JsonFlag = False) -> None:
    """Show who is on the team, and how much each remembers."""
    from squad_fleet.team import status as team_status
    from squad_fleet.team.team import NO_MEMBERS, NO_TEAM
    from squad_fleet.wiring.session import Session
    from squad_fleet.wiring.team import knowledge_of

    host: Host = ctx.obj
    with Session(host) as session:
        team = team_status.status(knowledge_of(session, session.files))
    advice = NO_MEMBERS if any(layer.has_team for layer in team.layers) else NO_TEAM
    if as_json:
        print_json(host, team)
        if not team.agents:
            host.progress(advice)
        return
    if team.agents:
        rows = [(a.name, a.role, a.entries, a.last or "-", a.layer) for a in team.agents]
        print_table(host, ["Agent", "Role", "Entries", "Last", "Layer"], rows)
    else:
        host.say(advice)
    host.say("")
    for layer in team.layers:
        host.say(
            f"{layer.name.title()} layer: {layer.path} {'✓' if layer.has_team else '(no team)'}"
        )
    host.say(f"Decisions: {team.decisions}")
