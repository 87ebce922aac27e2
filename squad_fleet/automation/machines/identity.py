"""Which machine this is. Every clone has the committed files, so those count only by name."""

import platform
from pathlib import Path

from squad_fleet.automation.machines.machine import Machine, machine_named, read_machines
from squad_fleet.core.files import Files, Folder
from squad_fleet.core.host import Host
from squad_fleet.governance.definitions.values import normalise_name

_OWN_FILES = ["machine.json", "machine-capabilities.json"]


def this_machine(host: Host, root: Path, committed: Files, described: list[Machine]) -> Machine:
    """One that nothing describes has its host's name and no capabilities."""
    own = _own(host, root, committed)
    if named := host.env.get("SQUAD_MACHINE", "").strip():
        return machine_named([*described, *own], named, "SQUAD_MACHINE")
    hostname = normalise_name(platform.node()) or "localhost"
    names = {normalise_name(host.env.get("RUNNER_NAME", "")), hostname, hostname.partition(".")[0]}
    by_name = (machine for machine in described if machine.name in names)
    return next(iter([*own, *by_name]), Machine.model_validate({"name": hostname}))


def _own(host: Host, root: Path, committed: Files) -> list[Machine]:
    pod = host.env.get("SQUAD_POD_ID")
    if pod and host.env.get("SQUAD_DEPLOYMENT_MODE") == "squad-per-pod":
        per_pod = read_machines(Folder(root), [f".squad/machine-capabilities-{pod}.json"])
        if per_pod:
            return per_pod
    uncommitted = [
        f".squad/{name}" for name in _OWN_FILES if committed.read(f".squad/{name}") is None
    ]
    personal = Folder(Path(host.env.get("SQUAD_HOME") or host.home / ".squad"))
    return read_machines(Folder(root), uncommitted) or read_machines(personal, _OWN_FILES)
