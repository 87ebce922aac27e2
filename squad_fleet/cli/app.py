"""Collects the commands of every module in this package that has an `app`."""

import pkgutil
from functools import cache
from importlib import import_module
from typing import Annotated, Any

import typer

from squad_fleet import cli


@cache
def build_command() -> Any:
    root = typer.Typer(
        help="Turn labelled issues into verified draft pull requests, across many repositories.",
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
    return typer.main.get_command(root)


def _say_version(ctx: typer.Context, asked: bool) -> None:
    if asked and not ctx.resilient_parsing:
        from importlib.metadata import version

        ctx.obj.say(f"squad-fleet {version('squad-fleet')}")
        raise typer.Exit


def _options(
    version: Annotated[
        bool,
        typer.Option("--version", help="Show the version.", callback=_say_version, is_eager=True),
    ] = False,
) -> None:
    pass
