"""The scripted model, and the real loop connected to it."""

import pytest


@pytest.fixture
def model(squad, clock):
    from squad_fleet.demo.model.service import ScriptedModel

    with ScriptedModel(clock) as scripted:
        squad.env.update(scripted.env)
        yield scripted


class Agent:
    """A Model and a Meter, for tests below the command line."""

    def __init__(self, host, **settings):
        self.host = host
        self.model = None
        self.configure(**settings)

    def close(self):
        if self.model:
            self.model.close()

    def configure(self, allowance=None, **values):
        from squad_fleet.agent.meter import Meter
        from squad_fleet.agent.model import Model
        from squad_fleet.agent.settings import ModelSettings

        self.close()
        settings = ModelSettings(**values)
        self.model = Model(self.host, settings)
        self.meter = Meter(settings, self.host.clock, allowance)


@pytest.fixture
def agent(squad, model):
    connected = Agent(squad.host())
    yield connected
    connected.close()
