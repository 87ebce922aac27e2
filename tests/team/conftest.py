import pytest

from squad_fleet.core.files import Folder
from squad_fleet.team.layers import GLOBAL_FOLDER, global_layer, project_layer
from squad_fleet.team.starter import starter_files
from tests.support.repos import make_repo, write


@pytest.fixture
def project(squad):
    """A repository with the five standard members."""
    files = starter_files(project_layer(Folder(squad.cwd)))
    return make_repo(squad.cwd, files | {"app.py": "PRICE_IN_CENTS = 499\n"})


@pytest.fixture
def global_team(home):
    write(home / GLOBAL_FOLDER, starter_files(global_layer(home)))
    return home / GLOBAL_FOLDER
