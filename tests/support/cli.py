"""Runs `squad` as a user would, in this process and with nothing from the real environment."""

import io
import json
import os
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

from squad_fleet.cli.main import run
from squad_fleet.core.host import Host


class Terminal(io.StringIO):
    """Typed input that passes for a terminal."""

    def isatty(self):
        return True


@dataclass
class Result:
    """How a command ended, and what it printed."""

    status: int
    stdout: str
    stderr: str

    @property
    def json(self):
        """Its standard output, parsed."""
        return json.loads(self.stdout)


@dataclass
class Squad:
    """The command line: `squad("poll")`. Fixtures add their addresses and dummy keys to `env`."""

    cwd: Path
    env: dict
    clock: object

    def host(self, cwd=None, env=None, stdin="", tty=False):
        """Return the host that a command would get. An empty value in `env` unsets a variable."""
        merged = {name: value for name, value in (self.env | (env or {})).items() if value}
        typed = Terminal(stdin) if tty else io.StringIO(stdin)
        return Host(merged, cwd or self.cwd, self.clock, typed, io.StringIO(), io.StringIO())

    def __call__(self, *arguments, **host_options):
        host = self.host(**host_options)
        status = run([str(argument) for argument in arguments], host)
        return Result(status, host.stdout.getvalue(), host.stderr.getvalue())

    def start(self, *arguments, cwd=None, env=None):
        """Start a real process, on the real clock, for signals and races."""
        return subprocess.Popen(
            [sys.executable, "-m", "squad_fleet", *map(str, arguments)],
            cwd=cwd or self.cwd,
            env=dict(self.host(env=env).env),
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
        )


def clean_environment(home):
    """Return the few variables that a command needs, and none of the real ones."""
    path = os.pathsep.join([str(Path(sys.executable).parent), "/usr/local/bin:/usr/bin:/bin"])
    no_downloads = {"NODEJS_ORG_MIRROR": "file:///nonexistent"}
    return {"PATH": path, "HOME": str(home), "LANG": "C.UTF-8", **no_downloads}
