import pytest


@pytest.fixture
def publish(runner, shop, issue, roles, model, clock, request):
    """Takes the labelled issue to its draft. Roles that a test scripts later go on from there."""

    def publish():
        runner.install(shop)
        if "untested" in request.fixturenames:
            roles.rest_in_brief()
        roles.rest()
        assert [job.outcome for job in runner.drain()] == ["done"]
        clock.sleep(60)
        return shop.pulls[0]

    return publish


@pytest.fixture
def pull(publish):
    return publish()


@pytest.fixture
def outcomes(runner, clock):
    """Runs every pending job, and gives the outcomes of those that did anything."""

    def outcomes():
        jobs = runner.drain()
        assert [job.stderr for job in jobs if job.status] == []
        clock.sleep(60)
        return [job.outcome for job in jobs if job.outcome != "skipped"]

    return outcomes


@pytest.fixture
def wakes(runner, hub, shop):
    """Loses all pending events and polls. Tells whether that started the issue's job."""

    def wakes():
        hub.take_deliveries()
        tick = runner.tick(shop)
        assert tick.status == 0, tick.stdout + tick.stderr
        return [each.name for each in hub.deliveries] == ["workflow_dispatch"]

    return wakes
