"""Chooses the machine for an issue or a task, and works out which one we are running on.

A machine's description is our `machine.json`, or bradygaster/squad's `machine-capabilities.json`.
"""

import platform
import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Any

from pydantic import AliasChoices, BeforeValidator, Field

from squad_fleet.automation.settings import MachineSettings
from squad_fleet.core.errors import BadInput, Unfinished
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
NEEDS_LABEL, MACHINE_LABEL = "needs:", "squad:machine-"
MACHINE_FILE_PATTERNS = (
    ".squad/machine.json",
    ".squad/machine-capabilities*.json",
    ".squad/machines/**/*.json",
)
_PATH = re.compile(r"\.squad/(?:machine(?:-capabilities[^/]*)?|machines/.+)\.json", re.IGNORECASE)
_FILE_NAMES = ["machine.json", "machine-capabilities.json"]
_AMOUNTS = ("memory_gb", "cpu_cores")
_ABSENT = {"", "0", "false", "no", "none"}


def _as_capability_map(value: object) -> object:
    """Accept both formats: a list of names, and a mapping from names to values."""
    if isinstance(value, list):
        return {normalise_name(str(name)): True for name in value}
    if isinstance(value, dict):
        named = {normalise_name(str(name)): offered for name, offered in value.items()}
        for amount in named.keys() & _AMOUNTS:
            if not re.fullmatch(r"\d{1,9}(\.\d+)?", str(named[amount]).strip()):
                raise ValueError(f"{amount} should be a number")
        return named
    return value


class Machine(AnyCaseYaml, ForeignFormat):
    """The description of one machine, from either format."""

    name: Handle = Field(validation_alias=AliasChoices("name", "machine"))
    capabilities: Annotated[dict[str, Any], BeforeValidator(_as_capability_map)] = Field(default={})
    missing: Words = ()
    accepts: Words = ()
    """The task types that it takes. An empty list means all."""
    runs_on: Names = ()
    """Its labels as an Actions runner. Without any, only `squad watch` gives it work."""

    def has(self, capability: str) -> bool:
        """Return whether it offers a capability, and does not also list it as missing."""
        value = str(self.capabilities.get(capability) or "").strip().lower()
        return value not in _ABSENT and capability not in self.missing

    def amount(self, name: str) -> float:
        """Return its `memory_gb` or `cpu_cores`, which is 0 if it states none."""
        return float(self.capabilities.get(name, 0))


@dataclass(frozen=True)
class MachineNeeds:
    """What an issue or a task asks of the machine that takes it."""

    capabilities: frozenset[str] = frozenset()
    machine: str | None = None
    task_type: str | None = None
    memory_gb: float = 0
    cpu_cores: float = 0

    @property
    def any_machine_will_do(self) -> bool:
        """Whether the work needs no routing. A task type alone does not restrict it."""
        return not (self.capabilities or self.machine or self.memory_gb or self.cpu_cores)

    def unmet_by(self, machine: Machine) -> list[str]:
        """List what the machine lacks, each as the end of a sentence about it."""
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


class NoCapableMachine(Unfinished):
    """No described machine can take the work, which waits until one is described."""


@dataclass(frozen=True)
class Route:
    """Where a piece of work goes. As text, it is a sentence that tells the user so."""

    machine: str | None = None
    """The machine's name, or None if any will do."""
    runs_on: list[str] = field(default_factory=list)
    """The labels of its Actions runner. Empty for the workflow's default one."""

    @property
    def by_watch(self) -> bool:
        """Whether the work is left for `squad watch`, as the machine is no Actions runner."""
        return self.machine is not None and not self.runs_on

    def __str__(self) -> str:
        if self.by_watch:
            return f"It is left for `squad watch` on {self.machine}."
        if self.machine:
            return f"It goes to {self.machine}, the runner labelled {', '.join(self.runs_on)}."
        return "It can run on any machine."


def needs_of_issue(
    labels: Iterable[str], machines: list[Machine], settings: MachineSettings
) -> MachineNeeds:
    """Read what an issue needs from its `needs:*` and `squad:machine-*` labels.

    Where no machine is described, `needs:*` is likelier to be about people, so only a GPU counts.
    """
    names = sorted(label.casefold() for label in labels)
    wanted = set(_suffixes(NEEDS_LABEL, names)) - set(map(normalise_name, settings.ignore_needs))
    chosen = next(iter(_suffixes(MACHINE_LABEL, names)), None)
    return MachineNeeds(frozenset(wanted if machines else wanted & {GPU}), chosen)


def route(needs: MachineNeeds, machines: list[Machine]) -> Route:
    """Choose a machine that meets the needs, or raise `NoCapableMachine`.

    An Actions runner is preferred, since it needs nobody to keep a watch running.
    """
    if needs.any_machine_will_do:
        return Route()
    capable = [machine for machine in machines if not needs.unmet_by(machine)]
    if not capable:
        raise NoCapableMachine(
            f"No capable machine: {_why_none_fits(needs, machines)}. "
            "Describe one in .squad/machines/<name>.json, or ask for less."
        )
    chosen = min(capable, key=lambda machine: (not machine.runs_on, machine.name))
    return Route(chosen.name, list(chosen.runs_on))


def parse_machine(text: str, name: str) -> Machine:
    """Parse a machine's JSON description. `name` stands for the file in errors."""
    return validate(Machine, parse_json(text, name), name)


def machine_paths(files: Files) -> list[str]:
    """List the repository's files that describe a machine."""
    return [path for path in files.paths(".squad") if _PATH.fullmatch(path)]


def read_machines(files: Files, paths: Iterable[str]) -> list[Machine]:
    """Read the machines that these files describe. Files that name the same machine add up."""
    found: dict[str, Machine] = {}
    for path in paths:
        if (text := read_text(files, path)) is not None:
            machine = parse_machine(text, path)
            found[machine.name] = _merge(found.get(machine.name, machine), machine)
    return list(found.values())


def machine_named(machines: list[Machine], name: str, source: str) -> Machine:
    """Find a machine by name. `source` tells the user where an unknown name came from."""
    known, wanted = {machine.name: machine for machine in machines}, normalise_name(name)
    if wanted not in known:
        hint = suggestion(name, known) or f" Describe it in .squad/machines/{wanted}.json."
        raise BadInput(f"{source}: no machine is called {name}.{hint}")
    return known[wanted]


def _merge(one: Machine, other: Machine) -> Machine:
    lists = {n: getattr(one, n) or getattr(other, n) for n in ("missing", "accepts", "runs_on")}
    return one.model_copy(update=lists | {"capabilities": other.capabilities | one.capabilities})


def this_machine(host: Host, root: Path, committed: Files, described: list[Machine]) -> Machine:
    """Work out which machine we are running on.

    `SQUAD_MACHINE` decides first, then a description that only this machine has, then the name of
    the runner or host. Every clone has the committed files, so those count only by name. A machine
    that nothing describes has its host's name and no capabilities.
    """
    local = _read_local_description(host, root, committed)
    if named := host.env.get("SQUAD_MACHINE", "").strip():
        return machine_named([*described, *local], named, "SQUAD_MACHINE")
    hostname = normalise_name(platform.node()) or "localhost"
    names = {normalise_name(host.env.get("RUNNER_NAME", "")), hostname, hostname.partition(".")[0]}
    by_name = (machine for machine in described if machine.name in names)
    return next(iter([*local, *by_name]), Machine.model_validate({"name": hostname}))


def _read_local_description(host: Host, root: Path, committed: Files) -> list[Machine]:
    """Read the description that is this machine's alone: its pod's, uncommitted, or the user's."""
    pod = host.env.get("SQUAD_POD_ID")
    if pod and host.env.get("SQUAD_DEPLOYMENT_MODE") == "squad-per-pod":
        per_pod = read_machines(Folder(root), [f".squad/machine-capabilities-{pod}.json"])
        if per_pod:
            return per_pod
    uncommitted = [
        f".squad/{name}" for name in _FILE_NAMES if committed.read(f".squad/{name}") is None
    ]
    personal = Folder(Path(host.env.get("SQUAD_HOME") or host.home / ".squad"))
    return read_machines(Folder(root), uncommitted) or read_machines(personal, _FILE_NAMES)


def _suffixes(prefix: str, labels: list[str]) -> list[str]:
    suffixes = (
        normalise_name(label.removeprefix(prefix)) for label in labels if label.startswith(prefix)
    )
    return list(filter(None, suffixes))


def _why_none_fits(needs: MachineNeeds, machines: list[Machine]) -> str:
    candidates = [machine for machine in machines if needs.machine in {None, machine.name}]
    if candidates:
        return "; ".join(f"{it.name} {' and '.join(needs.unmet_by(it))}" for it in candidates)
    if needs.machine:
        return f"none is called {needs.machine}"
    wanted = ", ".join(sorted(needs.capabilities)) or "stated resources"
    return f"the work needs {wanted}, and none is described"
