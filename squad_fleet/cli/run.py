"""`squad run`."""

from collections.abc import Mapping
from pathlib import Path
from typing import Annotated

import typer

from squad_fleet.cli.output import JsonFlag, examples
from squad_fleet.core.errors import BadInput

app = typer.Typer()

_EXAMPLES = examples(
    "squad run --issue 12",
    'squad run "add a dark mode" --image mockup.png',
    'squad run "add a dark mode" "fix the login" --until architect',
    "squad run",
    "squad run --spec 01-cart --budget 20",
    "squad run --from-conversation chat.txt",
)


@app.command(epilog=_EXAMPLES)
def run(
    ctx: typer.Context,
    tasks: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="[TASK]...", help="Each in quotes. With none, earlier work goes on."
        ),
    ] = None,
    issue: Annotated[
        int | None, typer.Option(min=1, help="Work on this issue, up to a draft pull request.")
    ] = None,
    spec: Annotated[
        str | None, typer.Option(metavar="SCOPE", help="Build the stories of this scope's SPEC.md.")
    ] = None,
    from_conversation: Annotated[
        str | None,
        typer.Option(metavar="FILE", help="Take the tasks agreed in this text; - is stdin."),
    ] = None,
    until: Annotated[
        str | None,
        typer.Option(metavar="ROLE", help="Pause after po, architect, dev, test, review or doc."),
    ] = None,
    role: Annotated[
        str | None, typer.Option("--role", metavar="ROLE", help="Give only this role a turn.")
    ] = None,
    image: Annotated[
        list[Path] | None, typer.Option(metavar="FILE", help="Attach an image. May be repeated.")
    ] = None,
    yes: Annotated[
        bool, typer.Option("--yes", "-y", help="Confirm the tasks of a conversation.")
    ] = False,
    model: Annotated[str | None, typer.Option(help="Use this model for this run.")] = None,
    budget: Annotated[float | None, typer.Option(help="The most dollars to spend.")] = None,
    as_json: JsonFlag = False,
) -> None:
    """Take an issue or a task through the roles, to a verified commit."""
    from squad_fleet.cli.run_output import show_local_report, show_report
    from squad_fleet.services.context import Context

    given = {"a task": tasks, "--from-conversation": from_conversation}
    steps = {"--until": until, "--role": role}
    _refuse_together("--issue", issue, given | steps | {"--spec": spec, "--image": image})
    _refuse_together("--spec", spec, given)
    _refuse_together("--until", until, {"--role": role})
    with Context(ctx.obj, {"model": model, "budget": budget}) as context:
        if issue:
            from squad_fleet.services.issues import work_on_issue_by_command

            show_report(ctx.obj, work_on_issue_by_command(context.trusted(), issue), as_json)
        else:
            from squad_fleet.services.local import LocalRunOptions, work_locally

            order = LocalRunOptions(
                tasks or [], spec, from_conversation, image or [], until, role, yes
            )
            show_local_report(ctx.obj, work_locally(context, order), as_json)


def _refuse_together(option: str, value: object, others: Mapping[str, object]) -> None:
    for other, also in others.items():
        if value is not None and also not in (None, []):
            raise BadInput(f"{option} does not go with {other}. Leave one of them out.")
