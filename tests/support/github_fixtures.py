import pytest


@pytest.fixture
def hub(tmp_path_factory, clock):
    """The GitHub simulator. What it is sent is kept for the contract tests."""
    from squad_fleet.demo.github.hub import Hub

    sent = []
    with Hub(tmp_path_factory.mktemp("hub"), clock) as hub:
        hub.observers.append(sent.append)
        yield hub
    missing = {str(exchange) for exchange in sent if exchange.route == ""}
    assert not missing, "the simulator lacks these endpoints"
