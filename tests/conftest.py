"""Settings for the whole suite. The shared fixtures are in tests/support/fixtures.py."""

import gc

from hypothesis import HealthCheck, settings
from hypothesis.internal.conjecture import providers

from tests.support.corpus import CORPORA

pytest_plugins = ["tests.support.fixtures"]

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


def pytest_terminal_summary(terminalreporter):
    """Say when the cases of the public corpus were left out, since they show as no skip."""
    if "public" not in CORPORA:
        terminalreporter.line("The public corpus is not here; its tests read only our own files.")
