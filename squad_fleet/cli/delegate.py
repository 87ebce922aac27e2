"""`squad delegate`, `squad decide` and `squad skill`: what one squad sends to another."""

from typing import Annotated

import typer

from squad_fleet.cli.output import JsonFlag, examples, print_json
from squad_fleet.core.errors import BadInput, Unfinished
from squad_fleet.core.repos import IssueRef

app = typer.Typer()
skill = typer.Typer(
    name="skill",
    help="Share the skills in .squad/skills with other squads.",
    epilog=examples("squad skill offer platform-squad helm-charts"),
    no_args_is_help=True,
)
app.add_typer(skill)

Orgs = Annotated[
    list[str] | None, typer.Option("--org", help="Also look for squads in this organisation.")
]
Public = Annotated[
    bool, typer.Option("--public", help="Send it even if that shows something private in public.")
]


@app.command(
    epilog=examples(
        'squad delegate platform-squad "Add a metrics endpoint to the auth service"',
        'squad delegate platform-squad "Raise the pod limit" --from 12 --criteria "Limit is 40"',
        'squad delegate --via-hq "The nightly Spark job needs more memory"',
    )
)
def delegate(
    ctx: typer.Context,
    squad: Annotated[str, typer.Argument(help="A squad's name or repository.")],
    text: Annotated[list[str] | None, typer.Argument(help="What it should do.")] = None,
    parent: Annotated[
        str, typer.Option("--from", help="Our issue that needs this. Default: open one.")
    ] = "",
    criteria: Annotated[
        list[str] | None, typer.Option(help="An acceptance criterion; repeat it for more.")
    ] = None,
    timeout: Annotated[str | None, typer.Option(help="When it is overdue. Default: 14d.")] = None,
    via_hq: Annotated[
        bool, typer.Option("--via-hq", help="Have HQ route it; the squad may then be left out.")
    ] = False,
    org: Orgs = None,
    public: Public = False,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Check it and show it.")] = False,
    as_json: JsonFlag = False,
) -> None:
    """Open an issue in another squad's repository, and track it."""
    from squad_fleet.fleet.delegation import request as wording
    from squad_fleet.fleet.delegation import sending
    from squad_fleet.fleet.delegation.request import DelegationRequest
    from squad_fleet.services import fleet
    from squad_fleet.services.context import Context

    host = ctx.obj
    if via_hq and not text and " " in squad.strip():
        squad, text = "", [squad]
    with Context(host) as context:
        request = DelegationRequest(
            squad=squad,
            text=" ".join(text or []),
            criteria=tuple(criteria or ()),
            parent=_issue(parent, context.repo) if parent else None,
            timeout=timeout,
            via_hq=via_hq,
            public=public,
            orgs=tuple(org or ()),
        )
        delegator = fleet.delegator_for(context, request.orgs, via_hq=via_hq)
        if dry_run:
            shown = wording.preview_text(delegator.home, delegator.check(request))
            if as_json:
                nothing = {"url": None, "origin_url": None, "created": False}
                print_json(host, nothing | {"preview": shown})
            else:
                host.say(shown)
            return
        done = delegator.delegate(request)
        sending.log_delegation(context.root, done)
    if as_json:
        print_json(host, {"url": done.url, "origin_url": done.origin_url, "created": done.created})
    else:
        host.say(done.url)
    news = "Delegated" if done.created else "Already delegated"
    host.progress(f"{news}; `squad poll` reports on it in {done.origin_url}")
    if done.problem:
        raise Unfinished(done.problem)


@app.command(
    epilog=examples(
        'squad decide "Use UTC in every log" --why "Incidents span time zones"',
        'squad decide "Retire the v1 API in March" --affects frontend-squad --affects data-squad',
    )
)
def decide(
    ctx: typer.Context,
    decision: Annotated[list[str], typer.Argument(help="The decision, in one line.")],
    what: Annotated[str, typer.Option(help="The details, if that line is not enough.")] = "",
    why: Annotated[str, typer.Option(help="The reason.")] = "",
    affects: Annotated[
        list[str] | None, typer.Option(help="A squad to notify; repeat it, or use commas.")
    ] = None,
    by: Annotated[str, typer.Option(help="Who decided. Default: this squad.")] = "",
    org: Orgs = None,
    public: Public = False,
    as_json: JsonFlag = False,
) -> None:
    """Record a decision, and tell the squads that it affects."""
    from squad_fleet.fleet.delegation.sharing import DecisionNotice
    from squad_fleet.services import fleet
    from squad_fleet.services.context import Context

    host, title = ctx.obj, " ".join(decision)
    names = tuple(name for names in affects or () for name in names.split(",") if name.strip())
    notice = DecisionNotice(
        title=title,
        what=what or title,
        why=why,
        affects=names,
        by=by,
        public=public,
        orgs=tuple(org or ()),
    )
    with Context(host) as context:
        decided = fleet.decide(context, notice)
    if as_json:
        problems = list(map(str, decided.failures))
        print_json(host, {"path": decided.path, "notified": decided.urls, "problems": problems})
    else:
        told = (f"Told {squad}: {url}" for squad, url in decided.urls.items())
        host.say("\n".join([f"Recorded in {decided.path}", *told]))
    decided.raise_failures()


@skill.command(epilog=examples("squad skill offer platform-squad helm-charts"))
def offer(
    ctx: typer.Context,
    squad: Annotated[str, typer.Argument(help="A squad that accepts prs.")],
    name: Annotated[str, typer.Argument(help="A folder in .squad/skills.")],
    org: Orgs = None,
    public: Public = False,
    as_json: JsonFlag = False,
) -> None:
    """Offer a skill to another squad, as a pull request."""
    from squad_fleet.fleet.delegation.sharing import SkillOffer
    from squad_fleet.services import fleet
    from squad_fleet.services.context import Context

    with Context(ctx.obj) as context:
        order = SkillOffer(squad=squad, skill=name, public=public, orgs=tuple(org or ()))
        offered = fleet.offer_skill(context, order)
    if as_json:
        print_json(ctx.obj, offered)
    else:
        ctx.obj.say(offered.url or f"{squad} already has this skill.")


def _issue(typed: str, repo: str) -> IssueRef:
    try:
        return IssueRef.parse(typed, repo)
    except ValueError as error:
        raise BadInput(f"--from: {error}.") from error
