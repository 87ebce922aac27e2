"""Runs the command line as `python -m squad_fleet`, which is how the Action starts it."""

from squad_fleet.cli.main import main

main()
