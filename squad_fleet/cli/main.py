"""The entry point of the `squad` program."""

import gc
import io
import signal
import sys
from collections.abc import Sequence

from squad_fleet.cli.app import build_command
from squad_fleet.cli.commands import run_command
from squad_fleet.core.host import Clock, Host


def run(arguments: Sequence[str], host: Host) -> int:
    """Run `squad` with these arguments in this process, and return its exit status."""
    return run_command(build_command(), arguments, host)


def main(clock: Clock | None = None) -> None:
    """Run `squad` with the process's own arguments, and exit with its status."""
    # Collecting after every 700 objects would take a third of the time of the big imports.
    gc.set_threshold(100_000)
    # Actions cancels a job with SIGINT and then SIGTERM; both must unwind the same way.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    if isinstance(sys.stdout, io.TextIOWrapper):  # not every locale has an arrow
        sys.stdout.reconfigure(errors="backslashreplace")
    status = run(sys.argv[1:], Host.of_this_process(clock))
    gc.freeze()  # spares a last collection of all that is about to go anyway
    sys.exit(status)
