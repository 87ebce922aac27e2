"""Collects the commands of every module in this package that has an `app`."""

import pkgutil
from functools import cache
from importlib import import_module
from typing import Any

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
    root.callback()(lambda: None)
    for module in pkgutil.iter_modules(cli.__path__):
        if commands := getattr(import_module(f"{cli.__name__}.{module.name}"), "app", None):
            root.add_typer(commands)
    return typer.main.get_command(root)
