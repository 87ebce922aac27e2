"""Runs a sandboxed process within a time limit, keeping the head and the tail of its output."""

import os
import selectors
import signal
import subprocess
import tempfile
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from squad_fleet.sandbox.plan import SandboxLaunch, SandboxUnavailable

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
