import pytest

from tests.support import recording


@pytest.fixture
def hub(tmp_path_factory, clock):
    """The GitHub simulator. What it is sent is kept for the contract tests."""
    from squad_fleet.demo.github.hub import Hub

    sent = []
    with Hub(tmp_path_factory.mktemp("hub"), clock) as hub:
        hub.observers.append(sent.append)
        yield hub
    recording.keep(sent)
    missing = {exchange.unknown for exchange in sent if exchange.unknown}
    assert not missing, f"a fallback may have hidden that the simulator lacks these: {missing}"


@pytest.fixture
def emulated(tmp_path_factory):
    """For contract tests: a GitHub REST server that we did not write."""
    from tests.support.emulate import emulate

    with emulate(tmp_path_factory.mktemp("emulate")) as server:
        yield server
