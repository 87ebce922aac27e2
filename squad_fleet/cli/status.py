"""`squad status`."""

from dataclasses import asdict
from typing import TYPE_CHECKING

import typer

from squad_fleet.cli.output import JsonFlag, examples, print_json, print_table
from squad_fleet.core.host import Host
from squad_fleet.core.text import dollars

if TYPE_CHECKING:
    from squad_fleet.governance.status import SquadStatus

app = typer.Typer()


@app.command(epilog=examples("squad status", "squad status --json"))
def status(ctx: typer.Context, as_json: JsonFlag = False) -> None:
    """Show the team, what it remembers, and each SQUAD.md's goals."""
    from squad_fleet.governance.definitions.reader import misplaced_definitions
    from squad_fleet.governance.status import squad_statuses
    from squad_fleet.services.context import Context
    from squad_fleet.services.memory import knowledge_of
    from squad_fleet.team.memory import knowledge
    from squad_fleet.team.team import NO_MEMBERS, NO_TEAM

    host: Host = ctx.obj
    with Context(host) as context:
        team = knowledge.read_status(knowledge_of(context))
        squads = squad_statuses(context.files)
    for warning in misplaced_definitions(context.root, host.cwd):
        host.progress(f"warning: {warning}")
    advice = NO_MEMBERS if any(layer.has_team for layer in team.layers) else NO_TEAM
    if as_json:
        print_json(host, asdict(team) | {"squads": squads})
        if not team.agents and not squads:
            host.progress(advice)
        return
    for squad in squads:
        _show_squad(host, squad)
    if team.agents:
        rows = [(a.name, a.role, a.entries, a.last or "-", a.layer) for a in team.agents]
        print_table(host, ["Agent", "Role", "Entries", "Last", "Layer"], rows)
    elif not squads:
        host.say(advice)
    else:
        return
    host.say("")
    for layer in team.layers:
        host.say(
            f"{layer.name.title()} layer: {layer.path} {'✓' if layer.has_team else '(no team)'}"
        )
    host.say(f"Decisions: {team.decisions}")
    for problem in team.problems:
        host.say(f"Problem: {problem}")


def _show_squad(host: Host, squad: "SquadStatus") -> None:
    title = f"Squad {squad.name}{'' if squad.active else ' (paused)'}"
    host.say(": ".join(filter(None, [title, squad.mission])))
    if limits := [
        f"{dollars(most)} {name.replace('_', ' ')}" for name, most in squad.limits.items()
    ]:
        host.say(f"Limits: {', '.join(limits)}")
    rows = [
        (agent.name, agent.role, ("; ".join(agent.schedules) or "-") if agent.active else "paused")
        for agent in squad.agents
    ]
    if rows:
        print_table(host, ["Agent", "Role", "Schedule (UTC)"], rows)
    for goal in squad.goals:
        progress = f" ({goal.progress})" if goal.progress else ""
        host.say(f"[{'x' if goal.done else ' '}] {goal.text}{progress}")
    for problem in squad.problems:
        host.say(f"Problem: {problem}")
    host.say("")
