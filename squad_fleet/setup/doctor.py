"""`squad doctor`: every check runs, whatever the others found, and none spends or writes."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass

from squad_fleet.core.errors import SquadError, Unfinished
from squad_fleet.services.context import Context
from squad_fleet.setup import github_checks, local_checks, workflow_checks
from squad_fleet.setup.findings import DoctorFinding, failed, unknown


@dataclass(frozen=True)
class DoctorCheck:
    name: str
    look: Callable[[Context], Iterable[DoctorFinding]]
    needs: str = ""
    """The check that must have passed."""


CHECKS = [
    DoctorCheck("config", local_checks._check_config),
    DoctorCheck("roles", local_checks._check_roles, needs="config"),
    DoctorCheck("model", local_checks._check_model, needs="config"),
    DoctorCheck("repository", local_checks._check_repository, needs="config"),
    DoctorCheck("sandbox", local_checks._check_sandbox, needs="repository"),
    DoctorCheck("tests", local_checks._check_tests, needs="repository"),
    DoctorCheck("workflows", workflow_checks._check_workflows, needs="repository"),
    DoctorCheck("token", github_checks._check_token, needs="repository"),
    DoctorCheck("secret", github_checks._check_key_secret, needs="token"),
    DoctorCheck("labels", github_checks._check_trigger_label, needs="token"),
    DoctorCheck("pull requests", github_checks._check_pull_request_setting, needs="token"),
    DoctorCheck("peers", github_checks._check_peers, needs="token"),
]


def run_checks(session: Context) -> Iterator[tuple[str, DoctorFinding]]:
    obstacles: dict[str, str] = {}
    for check in CHECKS:
        if cause := obstacles.get(check.needs):
            obstacles[check.name] = cause
            yield check.name, unknown(f"Not checked. Mend `{cause}` first.")
            continue
        try:
            for finding in check.look(session):
                yield check.name, finding
        except SquadError as error:
            obstacles[check.name] = check.name
            yield check.name, (unknown if isinstance(error, Unfinished) else failed)(str(error))
