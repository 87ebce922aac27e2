"""Runs commands where they can reach neither secrets, nor the user's files, nor the network."""

import os
import re
import shutil
import sys
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from squad_fleet.core.errors import BadInput
from squad_fleet.core.host import Host
from squad_fleet.git.command import safe_search_path
from squad_fleet.sandbox import bubblewrap, process, seatbelt
from squad_fleet.sandbox.plan import SandboxLaunch, SandboxPlan, SandboxUnavailable
from squad_fleet.sandbox.process import CommandResult

BACKEND = seatbelt if sys.platform == "darwin" else bubblewrap
OUTPUT_BYTES = 30_000
_LONGEST_WORD = 128 * 1024 - 1


@dataclass(frozen=True)
class ProcessLimits:
    """For each process of a command."""

    memory_mb: int | None = None
    cpu_seconds: int | None = None
    file_mb: int | None = None

    def commands(self) -> list[str]:
        units = {"d": (self.memory_mb, 1024), "t": (self.cpu_seconds, 1), "f": (self.file_mb, 2048)}
        given = {flag: value * unit for flag, (value, unit) in units.items() if value is not None}
        return [f"ulimit -{flag} {value}" for flag, value in {"c": 0, **given}.items()]


@dataclass(frozen=True)
class Sandbox:
    root: Path
    """Where commands start, as they see it."""
    scratch: Path
    """A folder for reports: always writable, and at the same path inside."""
    program: str
    plan: Callable[[], SandboxPlan]
    limits: ProcessLimits
    default_timeout: float

    def run(
        self,
        argv: Sequence[str],
        timeout: float | None = None,
        stdin: bytes | str = b"",
        env: Mapping[str, str] | None = None,
        limit: int = OUTPUT_BYTES,
        merge: bool = True,
    ) -> CommandResult:
        """`limit` bounds the output in bytes; `merge` sends standard error there too."""
        for word in argv:
            if re.search("[\0\ud800-\udc7f\udd00-\udfff]", word):
                raise BadInput("A command cannot hold a null character or half a Unicode pair.")
            if len(os.fsencode(word)) > _LONGEST_WORD:
                raise BadInput("The command is too long. Put its text in a file.")
        plan = self.plan()
        plan = replace(plan, env={**plan.env, **(env or {})})
        first = [f"printf {process.STARTED.decode()}", *self.limits.commands()]
        launch = launch_in(self.program, plan, argv, first)
        typed = stdin.encode(errors="replace") if isinstance(stdin, str) else stdin
        seconds = self.default_timeout if timeout is None else timeout
        return process.run_process(launch, seconds, typed, limit, merge)


def launch_in(
    program: str, plan: SandboxPlan, argv: Sequence[str], first: Sequence[str] = ()
) -> SandboxLaunch:
    # The shell stays, to reap orphans; `exec` keeps the command from being one of its built-ins.
    script = " && ".join([*first, *BACKEND.SAFEGUARDS, '(exec "$@")']) + "; exit $?"
    launch: SandboxLaunch = BACKEND.launch(
        program, plan, ["/bin/sh", "-c", script, "sandbox", *argv]
    )
    return launch


def find_program(host: Host) -> str:
    if program := shutil.which(BACKEND.PROGRAM, path=safe_search_path(host.env)):
        return str(program)
    raise SandboxUnavailable(f"The sandbox needs {BACKEND.PROGRAM}. {BACKEND.INSTALL}")
