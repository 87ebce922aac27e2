"""The doctor's checks of this machine and this checkout."""

from collections.abc import Iterator

from squad_fleet.agent.settings import role_key
from squad_fleet.core.text import suggestion
from squad_fleet.governance.definitions.reader import read_squads
from squad_fleet.pipeline.roles import ALL_ROLES
from squad_fleet.services.config import CONFIG_PATH
from squad_fleet.services.context import Context
from squad_fleet.setup.findings import DoctorFinding, failed, ok, warning
from squad_fleet.team.layers import global_layer, project_layer
from squad_fleet.team.members import TeamPosition
from squad_fleet.team.team import Team
from squad_fleet.verification.detect import find_commands


def _check_config(session: Context) -> Iterator[DoctorFinding]:
    is_set = session.config.model_fields_set
    yield ok(f"{CONFIG_PATH} is valid." if is_set else "The defaults apply.")


def _check_roles(session: Context) -> Iterator[DoctorFinding]:
    team = Team(project_layer(session.files), global_layer(session.host.home))
    names = [
        *(role.name for role in ALL_ROLES),
        *(member.name for member in [*team.members, *(seat.stand_in for seat in TeamPosition)]),
        *(agent for squad in read_squads(session.files) for agent in squad.agents),
    ]
    known = list(dict.fromkeys(map(role_key, names)))
    strays = [name for name in session.config.models if role_key(name) not in known]
    for name in strays:
        hint = suggestion(role_key(name), known) or f" Use one of {', '.join(known)}."
        yield failed(f"[models] names {name!r}, which is no role, so the line does nothing.{hint}")
    if not strays:
        yield ok("Every name under [models] is a role.")


def _check_model(session: Context) -> Iterator[DoctorFinding]:
    yield ok(f"The credentials reach {', '.join(session.model.check_access())}.")


def _check_repository(session: Context) -> Iterator[DoctorFinding]:
    session.checkout.require_head()
    yield ok(str(session.checkout.root))


def _check_sandbox(session: Context) -> Iterator[DoctorFinding]:
    session.workspace.probe()
    yield ok("A command ran in it.")


def _check_tests(session: Context) -> Iterator[DoctorFinding]:
    files = session.workspace.store.files(session.checkout.require_head())
    found = find_commands(session.config, files, session.root, session.host.env.get("PATH"))
    if not found.test:
        yield warning(
            "There is no test command, so every pull request will say that it is unverified. "
            f"Set `test` in {CONFIG_PATH}."
        )
        return
    yield ok(f"`{found.test}`" + (f", after `{found.setup}`" if found.setup else ""))
