from contextlib import contextmanager

import pytest

from squad_fleet.wiring.session import Session


@pytest.fixture
def job(squad):
    """`with job() as session:` is one command, from its start to its end."""

    @contextmanager
    def start(**host_options):
        with Session(squad.host(**host_options)) as session:
            yield session

    return start
