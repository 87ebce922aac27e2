"""Runs a sandboxed process within a time limit, keeping the head and the tail of its output."""

import os
import re
import selectors
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from squad_fleet.core.errors import BadInput
from squad_fleet.core.host import Host
from squad_fleet.git.command import safe_search_path
from squad_fleet.sandbox import bubblewrap, seatbelt
from squad_fleet.sandbox.plan import SandboxLaunch, SandboxPlan, SandboxUnavailable

STARTED = b"."
"""The sandbox prints this first, which tells its own failure from the command's."""


@dataclass(frozen=True)
class CommandResult:
    status: int
    data: bytes
    errors: str
    """Standard error, unless it was merged into the output."""
    timed_out: bool
    truncated: bool
    seconds: float

    @property
    def ok(self) -> bool:
        return self.status == 0 and not self.timed_out

    @property
    def output(self) -> str:
        return self.data.decode(errors="replace")


class _OutputBuffer:
    def __init__(self, limit: int) -> None:
        self._limit, self._kept, self.dropped = limit, bytearray(), 0

    def add(self, chunk: bytes) -> None:
        self._kept += chunk
        if (excess := len(self._kept) - self._limit) > 0:
            del self._kept[self._limit // 2 : self._limit // 2 + excess]
            self.dropped += excess

    def __bytes__(self) -> bytes:
        gap = f"\n[… {self.dropped} bytes left out …]\n".encode() if self.dropped else b""
        return bytes(self._kept[: self._limit // 2] + gap + self._kept[self._limit // 2 :])


def run_process(
    launch: SandboxLaunch, timeout: float, stdin: bytes, limit: int, merge: bool
) -> CommandResult:
    start = time.monotonic()  # the limit is on real work, whichever clock the command has
    output, errors = _OutputBuffer(limit + len(STARTED)), _OutputBuffer(limit)
    with _start(launch, stdin, merge) as process:
        try:
            timed_out = not _collect(process, output, errors, start + timeout)
        finally:
            _kill(process)
    data, complaints = bytes(output), bytes(errors).decode(errors="replace")
    if not data.startswith(STARTED) and not timed_out:
        cause = " ".join(f"{data.decode(errors='replace')} {complaints}".split())
        raise SandboxUnavailable(f"The sandbox did not start: {cause.rstrip('.')}.")
    status = process.returncode if process.returncode >= 0 else 128 - process.returncode
    truncated = bool(output.dropped or errors.dropped)
    seconds = time.monotonic() - start
    return CommandResult(status, data[len(STARTED) :], complaints, timed_out, truncated, seconds)


def _start(launch: SandboxLaunch, stdin: bytes, merge: bool) -> subprocess.Popen[bytes]:
    with tempfile.TemporaryFile() as typed:
        typed.write(stdin)
        typed.seek(0)
        return subprocess.Popen(
            launch.argv,
            env=launch.env,
            cwd=launch.cwd,
            stdin=typed,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT if merge else subprocess.PIPE,
            start_new_session=True,
        )


def _collect(
    process: subprocess.Popen[bytes], output: _OutputBuffer, errors: _OutputBuffer, deadline: float
) -> bool:
    """Whether the process ended in time."""
    with selectors.DefaultSelector() as pipes:
        for pipe, capture in ((process.stdout, output), (process.stderr, errors)):
            if pipe:
                pipes.register(pipe, selectors.EVENT_READ, capture)
        while pipes.get_map() and (left := deadline - time.monotonic()) > 0:
            for key, _ in pipes.select(left):
                if chunk := os.read(key.fd, 65_536):
                    key.data.add(chunk)
                else:
                    pipes.unregister(key.fileobj)
    with suppress(subprocess.TimeoutExpired):
        process.wait(deadline - time.monotonic())
    return process.returncode is not None


def _kill(process: subprocess.Popen[bytes]) -> None:
    if process.poll() is None:
        # Killing the sandbox's first process, not bwrap, lets us wait until all have gone.
        with suppress(OSError, subprocess.TimeoutExpired):
            children = Path(f"/proc/{process.pid}/task/{process.pid}/children").read_text()
            for child in children.split():
                os.kill(int(child), signal.SIGKILL)
                process.wait(10)
    with suppress(OSError):
        os.killpg(process.pid, signal.SIGKILL)


# SEAM: Runs commands where they can reach neither secrets, nor the user's files, nor the network.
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
        first = [f"printf {STARTED.decode()}", *self.limits.commands()]
        launch = launch_in(self.program, plan, argv, first)
        typed = stdin.encode(errors="replace") if isinstance(stdin, str) else stdin
        seconds = self.default_timeout if timeout is None else timeout
        return run_process(launch, seconds, typed, limit, merge)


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
