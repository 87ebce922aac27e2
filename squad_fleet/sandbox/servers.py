"""Runs a command with the project's services around it, in the command's own sandbox.

A server starts and ends with each command. Its data stays in the copy until that is reset.
"""

import errno
import os
import shutil
import socket
import threading
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from squad_fleet.sandbox import disk
from squad_fleet.sandbox.machine import MachineView
from squad_fleet.sandbox.plan import Mount, SandboxPlan
from squad_fleet.sandbox.process import NO_LIMITS, CommandResult, Sandbox, find_program
from squad_fleet.sandbox.server_scripts import (
    READY,
    ServerScript,
    around_command,
    folder_of,
    script_for,
)
from squad_fleet.sandbox.services import PRODUCTS, ServiceSpec, ServiceUnavailable, require_servers

_USER, _USER_ID = "runner", 1001
"""Who commands are, as on GitHub's runner: PostgreSQL refuses root, and a user without a name."""
_LOOPBACK = {"127.0.0.1": socket.AF_INET, "::1": socket.AF_INET6}
_INITIALISE_SECONDS = 300
_USING_MACHINES_PORTS = threading.Lock()


class InitialData:
    """Each server's data as it is before any command. It is made once for a workspace."""

    def __init__(self, machine: MachineView) -> None:
        self.machine = machine
        self._folders: dict[ServiceSpec, Path] = {}
        self._making = threading.Lock()

    def folder(self, spec: ServiceSpec, script: ServerScript) -> Path:
        """Return the folder to copy for this service. No command ever sees it."""
        with self._making:
            if spec not in self._folders:
                self._folders[spec] = self._make(spec, script)
            return self._folders[spec]

    def _make(self, spec: ServiceSpec, script: ServerScript) -> Path:
        machine, inside = self.machine, folder_of(spec)
        data, private = machine.new_folder(), machine.new_folder("home", "tmp")
        if not script.initialise:
            return data
        plan = machine.plan(private, [Mount(data, inside, writable=True)], {}, inside, False)
        plan = _with_user_and_hosts(plan, private, [])
        program = find_program(machine.host)
        sandbox = Sandbox(inside, inside, program, lambda: plan, NO_LIMITS, _INITIALISE_SECONDS)
        done = sandbox.run(["/bin/sh", "-c", script.initialise])
        if not done.ok:
            raise ServiceUnavailable(
                f"{PRODUCTS[spec.kind].title} could not make its database. "
                f"The end of its log:\n{done.output[-2000:].strip()}"
            )
        return data


@dataclass(frozen=True)
class CopyServers:
    """The servers of one work copy."""

    wanted: Callable[[], Sequence[ServiceSpec]]
    initial: InitialData
    folder: Path
    """Holds their data. Resetting the copy removes it."""
    _using_data: threading.Lock = field(default_factory=threading.Lock)

    def run(
        self,
        sandbox: Sandbox,
        argv: Sequence[str],
        run: Callable[[Sandbox, Sequence[str]], CommandResult],
    ) -> CommandResult:
        """Run a command once the servers take connections, or raise ServiceUnavailable.

        Commands take turns, since two servers can share neither their data nor a port.
        """
        specs = self.wanted()
        if not specs:
            return run(sandbox, argv)
        programs = require_servers(specs, self.initial.machine.host)
        plan = sandbox.plan()
        by_port = {spec.port: spec for spec in reversed(specs)}  # the first one wins
        with _USING_MACHINES_PORTS if plan.network else self._using_data:
            servers = [
                (spec, script_for(spec, programs[spec.kind], _addresses(spec, plan)))
                for spec in dict.fromkeys(by_port[spec.port] for spec in specs)
            ]
            served = _with_user_and_hosts(self._with_data(plan, servers), self.folder, specs)
            done = run(replace(sandbox, plan=lambda: served), [*around_command(servers), *argv])
            if not (done.data.startswith(READY) or done.timed_out):
                disk.remove(self.folder)  # the last command may have damaged the data
                raise ServiceUnavailable(done.output.strip())
        return replace(done, data=done.data.removeprefix(READY))

    def _with_data(
        self, plan: SandboxPlan, servers: Sequence[tuple[ServiceSpec, ServerScript]]
    ) -> SandboxPlan:
        sockets = disk.recreate_folder(self.folder / "sockets")
        mounts = [Mount(sockets, Path(path), writable=True) for path in ("/run", "/var/run")]
        for spec, script in servers:
            initial = self.initial.folder(spec, script)
            data = self.folder / initial.name
            if not data.exists():
                shutil.copytree(initial, data, symlinks=True)
            mounts.append(Mount(data, folder_of(spec), writable=True))
        return replace(plan, mounts=[*plan.mounts, *mounts])


def _with_user_and_hosts(
    plan: SandboxPlan, folder: Path, specs: Sequence[ServiceSpec]
) -> SandboxPlan:
    """Make commands an ordinary user, and each service's host a name of the loopback interface."""
    user_id = os.getuid() or _USER_ID
    names = " ".join(dict.fromkeys(["localhost", *(spec.host for spec in specs)]))
    first_lines = {
        "passwd": f"{_USER}:x:{user_id}:{os.getgid()}::{plan.env['HOME']}:/bin/sh\n",
        "hosts": f"127.0.0.1 {names}\n",
    }
    mounts = list(plan.mounts)
    for name, line in first_lines.items():
        system = Path("/etc", name)
        rest = system.read_bytes() if disk.is_readable(system) else b""
        (folder / name).write_bytes(os.fsencode(line) + rest)
        mounts.append(Mount(folder / name, system))
    env = {**plan.env, "USER": _USER, "LOGNAME": _USER}
    return replace(plan, mounts=mounts, env=env, user_id=user_id)


def _addresses(spec: ServiceSpec, plan: SandboxPlan) -> list[str]:
    """List where a server may listen if the network is the machine's. Refuse a port in use."""
    return [address for address in _LOOPBACK if plan.network and _can_listen(spec, address)]


def _can_listen(spec: ServiceSpec, address: str) -> bool:
    try:
        socket.create_server((address, spec.port), family=_LOOPBACK[address]).close()
    except OSError as error:
        if address == "::1" and error.errno != errno.EADDRINUSE:
            return False  # no IPv6
        raise ServiceUnavailable(
            f"{PRODUCTS[spec.kind].title} needs port {spec.port}, which is in use on this machine. "
            "With `network = true`, the tests would reach the server that has it. Stop that server "
            "or close the network. To let the tests use it, set `services = []` in the config."
        ) from error
    return True
