"""`squad doctor`: every check runs, whatever the others found, and none spends or writes."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass

from squad_fleet.core.errors import SquadError, Unfinished
from squad_fleet.services.context import Session
from squad_fleet.setup import github_checks, local_checks, workflow_checks
from squad_fleet.setup.findings import Finding, failed, unknown


@dataclass(frozen=True)
class Check:
    name: str
    look: Callable[[Session], Iterable[Finding]]
    needs: str = ""
    """The check that must have passed."""


CHECKS = [
    Check("config", local_checks.config),
    Check("roles", local_checks.roles, needs="config"),
    Check("model", local_checks.model, needs="config"),
    Check("repository", local_checks.repository, needs="config"),
    Check("sandbox", local_checks.sandbox, needs="repository"),
    Check("tests", local_checks.tests, needs="repository"),
    Check("workflows", workflow_checks.workflows, needs="repository"),
    Check("token", github_checks.token, needs="repository"),
    Check("secret", github_checks.key_secret, needs="token"),
    Check("labels", github_checks.trigger_label, needs="token"),
    Check("pull requests", github_checks.pull_request_setting, needs="token"),
    Check("peers", github_checks.peers, needs="token"),
]


def examine(session: Session) -> Iterator[tuple[str, Finding]]:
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
