"""Chooses the machine for an issue or a task."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from squad_fleet.automation.machines.machine import GPU, Machine, MachineNeeds
from squad_fleet.automation.settings import MachineSettings
from squad_fleet.core.errors import Unfinished
from squad_fleet.governance.definitions.values import normalise_name

NEEDS_LABEL, MACHINE_LABEL = "needs:", "squad:machine-"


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
