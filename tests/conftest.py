import gc
import os
from datetime import UTC, datetime
from pathlib import Path
from tempfile import mkdtemp

import pytest
from hypothesis import HealthCheck, settings
from hypothesis.internal.conjecture import providers

from squad_fleet.demo.clock import SimulatedClock
from tests.support.cli import Squad, clean_environment

pytest_plugins = [
    f"tests.support.{file.stem}" for file in Path(__file__).parent.glob("support/*_fixtures.py")
]

# The SDKs define so many objects that frequent collections are a good part of the run time.
gc.set_threshold(100_000)

settings.register_profile(
    "seeded",
    derandomize=True,
    max_examples=50,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")
# Hypothesis would also draw on the constants of whichever modules a worker happens to have loaded.
providers.is_local_module_file = lambda _: False


@pytest.fixture(autouse=True)
def home(tmp_path_factory, monkeypatch, request):
    """Libraries read the environment by themselves, so no real key or address stays in it."""
    home = Path(mkdtemp(prefix="home", dir=tmp_path_factory.getbasetemp()))
    for name in list(os.environ):
        if not name.startswith("PYTEST_"):
            monkeypatch.delenv(name)
    for name, value in clean_environment(home).items():
        monkeypatch.setenv(name, value)
    if not request.node.get_closest_marker("contract"):
        # Our own servers speak plain HTTP, and loading certificates takes longer than most tests.
        monkeypatch.setenv("SSL_CERT_DIR", str(home))
    return home


@pytest.fixture
def clock():
    return SimulatedClock(datetime(2026, 6, 1, 9, 0, tzinfo=UTC))


@pytest.fixture
def squad(tmp_path, home, clock):
    project = tmp_path / "project"
    project.mkdir()
    return Squad(project, clean_environment(home), clock)
