"""Starts the jobs of cross-machine tasks that nobody has taken."""

from collections.abc import Iterator

from squad_fleet.automation.machines.routing import NoCapableMachine
from squad_fleet.core.errors import SquadError
from squad_fleet.fleet.polling.report import PollReport
from squad_fleet.services import machines
from squad_fleet.services.context import Context
from squad_fleet.services.dispatch import start_task_job


def start_tasks(session: Context, report: PollReport) -> Iterator[str]:
    for name, route in machines.pending_tasks(session).items():
        if isinstance(route, NoCapableMachine):
            yield f"Task {name} waits. {route}"
        elif isinstance(route, SquadError):
            report.failed(f"Task {name}", route)
        else:
            with report.noting(f"Task {name}"):
                yield start_task_job(session, name, route)
