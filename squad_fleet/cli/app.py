"""Collects the commands of every module in this package that has an `app`."""

import pkgutil
from copy import copy
from functools import cache
from importlib import import_module
from typing import Annotated, Any

import typer
from typer.core import TyperGroup

from squad_fleet import cli
from squad_fleet.cli.output import examples
from squad_fleet.core.log import logging_to_stderr

_SECTIONS = {
    "Getting started": "demo init doctor validate",
    "Issues and tasks": "run reset event",
    "The fleet": "discover delegate poll watch decide skill registry upstream",
    "The team": "status ask review roadmap sync",
    "Budgets and automation": "budget routine trigger task",
}


class _SectionedGroup(TyperGroup):
    def format_commands(self, ctx: Any, formatter: Any) -> None:
        width = max(map(len, self.commands))
        for title, names in _SECTIONS.items():
            with formatter.section(title):
                formatter.write_dl([(n.ljust(width), self.commands[n].help) for n in names.split()])


@cache
def build_command() -> Any:
    root = typer.Typer(
        cls=_SectionedGroup,
        help="Turn labelled issues into verified draft pull requests, across a fleet.",
        epilog=examples(
            "squad demo",
            "squad init && squad doctor",
            'squad run "Round totals to whole cents"',
            "squad run --help",
        ),
        no_args_is_help=True,
        # Plain help keeps rich, which is slow to import, out of start-up.
        rich_markup_mode=None,
        context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
    )
    root.callback()(_options)
    for module in pkgutil.iter_modules(cli.__path__):
        if module.name.endswith("_output"):  # these render results, and may import slow things
            continue
        if commands := getattr(import_module(f"{cli.__name__}.{module.name}"), "app", None):
            root.add_typer(commands)
    command = typer.main.get_command(root)
    _tidy_help(command)
    _accept_verbose(command, next(each for each in command.params if each.name == "verbose"))
    return command


def _tidy_help(command: Any) -> None:
    """Left alone, Typer cuts summaries off and shows a value as its type, such as `<str>`."""
    command.short_help = command.help
    for option in command.params:
        if option.opts[0].startswith("--"):
            option.metavar = option.metavar or option.name.upper()
    for each in getattr(command, "commands", {}).values():
        _tidy_help(each)


def _accept_verbose(group: Any, option: Any) -> None:
    """Let `--verbose` follow any command too. Only the main help lists it."""
    hidden = copy(option)
    hidden.hidden, hidden.expose_value = True, False
    for command in getattr(group, "commands", {}).values():
        command.params.append(hidden)
        _accept_verbose(command, option)


def _start_log(ctx: typer.Context, asked: bool) -> None:
    if asked and not ctx.resilient_parsing and "log" not in ctx.meta:
        ctx.meta["log"] = ctx.find_root().with_resource(logging_to_stderr(ctx.obj))


def _say_version(ctx: typer.Context, asked: bool) -> None:
    if asked and not ctx.resilient_parsing:
        from importlib.metadata import version

        ctx.obj.say(f"squad-fleet {version('squad-fleet')}")
        raise typer.Exit


def _options(
    ctx: typer.Context,
    version: Annotated[
        bool,
        typer.Option("--version", help="Show the version.", callback=_say_version, is_eager=True),
    ] = False,
    verbose: Annotated[
        bool,
        typer.Option(
            "--verbose", help="Log requests, processes and ignored errors.", callback=_start_log
        ),
    ] = False,
) -> None:
    _start_log(ctx, ctx.obj.env.get("RUNNER_DEBUG") == "1")
