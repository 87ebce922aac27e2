"""Commands in processes of their own, which can be killed. A fork spares each the imports."""

import gc
import mmap
import os
import pickle
import signal
import stat
import struct
import tempfile
import traceback
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import UTC, datetime

from tests.support.cli import Result

RAISED = -1


class SharedClock:
    """Simulated time that forks share. It has no lock, since a killed holder would keep it."""

    def __init__(self, start):
        self._memory = mmap.mmap(-1, 8)
        self.set(start)

    def set(self, moment):
        self._memory[:] = struct.pack("d", moment.timestamp())

    def now(self):
        return datetime.fromtimestamp(struct.unpack("d", self._memory[:])[0], UTC)

    def sleep(self, seconds):
        self._memory[:] = struct.pack("d", self.now().timestamp() + max(seconds, 0))


@dataclass(frozen=True)
class Job:
    """A command that a maintainer types, or an Actions job if it has an `event`."""

    repo: object
    arguments: tuple
    machine: object
    """The folder that holds its home, its temporary files and its checkout."""
    event: object = None
    run_id: int = 0
    attempt: int = 1

    def on(self, machine):
        """Return the same job on another machine."""
        return replace(self, machine=machine)


class Process:
    """A fork that runs one command, in a process group of its own."""

    def __init__(self, command):
        self._result = tempfile.TemporaryFile()  # noqa: SIM115
        gc.freeze()  # or the fork's collector would copy every page
        self._pid = os.fork()
        if not self._pid:
            self._run_in_child(command)
        gc.unfreeze()

    def kill(self):
        """Kill it together with its git, which would otherwise send an unanswered push again."""
        os.killpg(self._pid, signal.SIGKILL)

    def wait(self):
        """Wait for the command's result, which is None if it was killed."""
        if self._pid:
            self._outcome, self._pid = self._reap(), None
        return self._outcome

    def _reap(self):
        _, status = os.waitpid(self._pid, 0)
        with self._result:
            if os.waitstatus_to_exitcode(status) == -signal.SIGKILL:
                return None
            self._result.seek(0)
            return pickle.load(self._result)

    def _run_in_child(self, command):
        try:
            os.setpgid(0, 0)
            _release_pipes()
            try:
                result = command()
            except BaseException:
                result = Result(RAISED, "", traceback.format_exc())
            pickle.dump(result, self._result)
            self._result.flush()
        finally:
            os._exit(0)


def _release_pipes():
    """Close the inherited pipes, or the fake GitHub would wait for ever on a git that it reads."""
    nothing = os.open(os.devnull, os.O_RDWR)
    for descriptor in range(3, 1024):
        with suppress(OSError):
            if stat.S_ISFIFO(os.fstat(descriptor).st_mode):
                os.dup2(nothing, descriptor, inheritable=False)
