"""The entry point: runs one command and turns its errors into a line and an exit status."""

import gc
import io
import signal
import sys
from collections.abc import Sequence
from contextlib import redirect_stderr, redirect_stdout

from squad_fleet.cli.app import build_command
from squad_fleet.core.errors import SquadError
from squad_fleet.core.host import Clock, Host


def run(arguments: Sequence[str], host: Host) -> int:
    try:
        with redirect_stdout(host.stdout), redirect_stderr(host.stderr):
            build_command().main(list(arguments), prog_name="squad", obj=host)
    except SystemExit as stop:
        return int(stop.code or 0)
    except (SquadError, OSError) as error:
        host.progress(f"squad: {error}")
        return error.exit_status if isinstance(error, SquadError) else 1
    return 0


def main(clock: Clock | None = None) -> None:
    # Collecting after every 700 objects would take a third of the time of the big imports.
    gc.set_threshold(100_000)
    # Actions cancels a job with SIGINT and then SIGTERM; both must unwind the same way.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    if isinstance(sys.stdout, io.TextIOWrapper):  # not every locale has an arrow
        sys.stdout.reconfigure(errors="backslashreplace")
    status = run(sys.argv[1:], Host.of_this_process(clock))
    gc.freeze()  # spares a last collection of all that is about to go anyway
    sys.exit(status)
