"""A machine, from `machine.json` or from bradygaster/squad's `machine-capabilities.json`."""

import platform
import re
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

from pydantic import AliasChoices, BeforeValidator, Field

from squad_fleet.core.errors import BadInput
from squad_fleet.core.files import Files, Folder, read_text
from squad_fleet.core.host import Host
from squad_fleet.core.models import ForeignFormat, validate
from squad_fleet.core.parsers import parse_json
from squad_fleet.core.text import suggestion
from squad_fleet.governance.definitions.values import (
    AnyCaseYaml,
    Handle,
    Names,
    Words,
    normalise_name,
)

GPU = "gpu"
MACHINE_FILE_PATTERNS = (
    ".squad/machine.json",
    ".squad/machine-capabilities*.json",
    ".squad/machines/**/*.json",
)
_PATH = re.compile(r"\.squad/(?:machine(?:-capabilities[^/]*)?|machines/.+)\.json", re.IGNORECASE)
_AMOUNTS = ("memory_gb", "cpu_cores")
_NO = {"", "0", "false", "no", "none"}


def _capabilities(value: object) -> object:
    """One format lists names, and the other maps them to values."""
    if isinstance(value, list):
        return {normalise_name(str(name)): True for name in value}
    if isinstance(value, dict):
        named = {normalise_name(str(name)): each for name, each in value.items()}
        for amount in named.keys() & _AMOUNTS:
            if not re.fullmatch(r"\d{1,9}(\.\d+)?", str(named[amount]).strip()):
                raise ValueError(f"{amount} should be a number")
        return named
    return value


class Machine(AnyCaseYaml, ForeignFormat):
    name: Handle = Field(validation_alias=AliasChoices("name", "machine"))
    capabilities: Annotated[dict[str, Any], BeforeValidator(_capabilities)] = Field(default={})
    missing: Words = ()
    accepts: Words = ()
    """Task types. With none, all."""
    runs_on: Names = ()
    """Its labels as an Actions runner. With none, only `squad watch` gives it work."""

    def has(self, capability: str) -> bool:
        value = str(self.capabilities.get(capability) or "").strip().lower()
        return value not in _NO and capability not in self.missing

    def amount(self, name: str) -> float:
        return float(self.capabilities.get(name, 0))


@dataclass(frozen=True)
class MachineNeeds:
    capabilities: frozenset[str] = frozenset()
    machine: str | None = None
    task_type: str | None = None
    memory_gb: float = 0
    cpu_cores: float = 0

    @property
    def any_machine_will_do(self) -> bool:
        return not (self.capabilities or self.machine or self.memory_gb or self.cpu_cores)

    def unmet_by(self, machine: Machine) -> list[str]:
        """Each as the end of a sentence about the machine."""
        if self.machine and self.machine != machine.name:
            return [f"is not {self.machine}"]
        unmet = [f"has no {name}" for name in sorted(self.capabilities) if not machine.has(name)]
        unmet += [
            f"does not list {name} of {getattr(self, name):g} or more"
            for name in _AMOUNTS
            if machine.amount(name) < getattr(self, name)
        ]
        if self.task_type and machine.accepts and self.task_type not in machine.accepts:
            unmet.append(f"does not accept {self.task_type}")
        return unmet


def parse_machine(text: str, name: str) -> Machine:
    return validate(Machine, parse_json(text, name), name)


def machine_paths(files: Files) -> list[str]:
    return [path for path in files.paths(".squad") if _PATH.fullmatch(path)]


def read_machines(files: Files, paths: Iterable[str]) -> list[Machine]:
    """Files that name the same machine add up."""
    found: dict[str, Machine] = {}
    for path in paths:
        if (text := read_text(files, path)) is not None:
            machine = parse_machine(text, path)
            found[machine.name] = _joined(found.get(machine.name, machine), machine)
    return list(found.values())


def machine_named(machines: list[Machine], name: str, source: str) -> Machine:
    known = {machine.name: machine for machine in machines}
    if normalise_name(name) not in known:
        hint = (
            suggestion(name, known)
            or f" Describe it in .squad/machines/{normalise_name(name)}.json."
        )
        raise BadInput(f"{source}: no machine is called {name}.{hint}")
    return known[normalise_name(name)]


def _joined(one: Machine, other: Machine) -> Machine:
    lists = {n: getattr(one, n) or getattr(other, n) for n in ("missing", "accepts", "runs_on")}
    return one.model_copy(update=lists | {"capabilities": other.capabilities | one.capabilities})


# SEAM: Which machine this is. Every clone has the committed files, so those count only by name.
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
