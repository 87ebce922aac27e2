from contextlib import ExitStack

import pytest


@pytest.fixture
def open_workspace(squad):
    """`open_workspace(repository, env={...}, network=True)`; closed when the test ends."""
    from squad_fleet.workspace.checkout import Checkout
    from squad_fleet.workspace.settings import SandboxSettings
    from squad_fleet.workspace.workspace import Workspace

    with ExitStack() as opened:

        def open_workspace(repository, env=None, **settings):
            host = squad.host(cwd=repository, env=env)
            workspace = Workspace(Checkout.find(host), host, SandboxSettings(**settings))
            return opened.enter_context(workspace)

        yield open_workspace
