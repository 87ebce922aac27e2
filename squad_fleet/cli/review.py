"""`squad review`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from squad_fleet.cli.output import JsonFlag, examples, print_json
from squad_fleet.core.errors import Unfinished
from squad_fleet.core.host import Host

if TYPE_CHECKING:
    from squad_fleet.services.context import Context
    from squad_fleet.team.consulting.review import TeamReview

app = typer.Typer()


@app.command(epilog=examples("squad review docs/plan.md", "squad review && git push"))
def review(
    ctx: typer.Context,
    plan: Annotated[
        Path | None, typer.Argument(help="A Markdown plan. Default: the unpushed changes.")
    ] = None,
    yes: Annotated[
        bool, typer.Option("--yes", help="Save the plan's review even if it has a blocker.")
    ] = False,
    as_json: JsonFlag = False,
) -> None:
    """Have the Tester and the Scribe review a plan or unpushed work."""
    from squad_fleet.services.context import Context

    with Context(ctx.obj) as context:
        if plan:
            _review_plan(context, plan, yes, as_json)
        else:
            _review_unpushed(context, as_json)


def _review_plan(context: "Context", plan: Path, yes: bool, as_json: bool) -> None:
    from squad_fleet.services.consulting import review_text
    from squad_fleet.team.consulting.review import read_plan, save_review

    host = context.host
    found = review_text(context, "plan", read_plan(host.cwd / plan))
    _show(host, found, as_json)
    if found.has_blocker and not yes and not host.confirm(f"There is a blocker. Save to {plan}?"):
        raise Unfinished(f"{plan} is unchanged. Mend the plan, or save the review with --yes.")
    save_review(host.cwd / plan, host.secrets.redact(found.markdown))
    host.progress(f"Saved the review in {plan}.")


def _review_unpushed(context: "Context", as_json: bool) -> None:
    from squad_fleet.services.consulting import review_unpushed

    found = review_unpushed(context)
    if not found:
        if as_json:
            print_json(context.host, {"tester": None, "scribe": None})
        else:
            context.host.say("There are no unpushed changes.")
        return
    _show(context.host, found, as_json)
    if found.contradicts_a_decision:
        raise Unfinished("A recorded decision is contradicted. Change the code, or the decision.")


def _show(host: Host, found: "TeamReview", as_json: bool) -> None:
    if as_json:
        print_json(host, found)
    else:
        host.say(found.markdown)
    if error := found.tester.error or found.scribe.error:
        raise Unfinished(f"The review is incomplete. {error}")
