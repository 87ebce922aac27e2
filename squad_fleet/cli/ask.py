"""`squad ask` and `squad roadmap`."""

from typing import TYPE_CHECKING, Annotated

import typer

from squad_fleet.cli.output import JsonFlag, examples, print_json
from squad_fleet.core.errors import BadInput, SquadError, Unfinished
from squad_fleet.core.host import Host

if TYPE_CHECKING:
    from squad_fleet.services.consulting import TeamAnswers
    from squad_fleet.team.consulting.specialists import SpecialistBriefing

app = typer.Typer()

TIERS = {
    1: "semantic search",
    2: "keyword search",
    3: "recent history",
    4: "whole history",
    5: "charter only",
}


@app.command(
    epilog=examples(
        'squad ask "How should the export endpoint authenticate?"',
        'squad ask "@tester @backend what could go wrong in checkout?" --synthesize',
        'git diff | squad ask "@tester what is untested?" | squad ask "@lead what comes first?"',
        'squad ask --dry-run "Which database do we use?"',
    )
)
def ask(
    ctx: typer.Context,
    text: Annotated[
        list[str] | None, typer.Argument(help="The question. Standard input is added to it.")
    ] = None,
    synthesize: Annotated[
        bool, typer.Option("--synthesize", help="Have the Lead reconcile the answers.")
    ] = False,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Show who would answer, and from which entries.")
    ] = False,
    as_json: JsonFlag = False,
) -> None:
    """Ask the team's specialists a question."""
    from squad_fleet.services import consulting
    from squad_fleet.services.context import Context
    from squad_fleet.team.consulting.questions import TeamQuestion

    host: Host = ctx.obj
    typed, piped = " ".join(text or []).strip(), host.piped()
    if not typed and not piped:
        raise BadInput('There is no question. Try: squad ask "How do we name branches?"')
    question = TeamQuestion(typed, piped) if typed else TeamQuestion(piped)
    with Context(host) as context:
        if dry_run:
            _show_plan(host, consulting.who_would_answer(context, question), as_json)
        else:
            _show(host, consulting.ask(context, question, synthesize), as_json, only_verdict=False)


@app.command(epilog=examples("squad roadmap", 'squad roadmap "Ship 1.0 by March" > ROADMAP.md'))
def roadmap(
    ctx: typer.Context,
    goal: Annotated[list[str] | None, typer.Argument(help="What the roadmap leads to.")] = None,
    as_json: JsonFlag = False,
) -> None:
    """Ask all five specialists, then have the Lead write one roadmap."""
    from squad_fleet.services import consulting
    from squad_fleet.services.context import Context

    host: Host = ctx.obj
    with Context(host) as context:
        answers = consulting.roadmap(context, " ".join(goal or []))
        _show(host, answers, as_json, only_verdict=True)


def _show(host: Host, answers: "TeamAnswers", as_json: bool, only_verdict: bool) -> None:
    failed = [answer for answer in answers.all if answer.error]
    if len(failed) == len(answers.all):
        raise SquadError(f"Nobody answered. {failed[0].error}")
    if as_json:
        print_json(host, answers)
    elif only_verdict and answers.synthesis and not answers.synthesis.error:
        host.say(answers.synthesis.markdown)
    else:
        host.say("\n\n".join(answer.markdown for answer in answers.all))
    if failed:
        raise Unfinished(f"No answer from {', '.join(a.name for a in failed)}. {failed[0].error}")


def _show_plan(host: Host, briefings: "list[SpecialistBriefing]", as_json: bool) -> None:
    if as_json:
        agents = [
            {
                "name": briefing.specialist.name,
                "role": briefing.specialist.role,
                "tier": int(briefing.tier),
                "entries": [entry.shown for entry in briefing.entries],
                "decisions": [entry.shown for entry in briefing.decisions],
            }
            for briefing in briefings
        ]
        print_json(host, {"agents": agents})
        return
    for briefing in briefings:
        host.say(f"{briefing.specialist.label}: tier {briefing.tier}, {TIERS[briefing.tier]}")
        for entry in briefing.entries:
            host.say(f"- {entry.headline}")
        for decision in briefing.decisions:
            host.say(f"- decision {decision.headline}")
