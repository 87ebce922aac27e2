from collections import Counter
from contextlib import ExitStack
from functools import cache

import pytest

POINTS = "fault points"


def pytest_addoption(parser):
    parser.addoption("--write", type=int, action="append", help="strike only at this write")


@pytest.fixture(scope="session")
def matrix_of(tmp_path_factory):
    """Each scenario is arranged once in a worker."""
    from tests.crash.matrix import Matrix
    from tests.crash.stage import Stage

    with ExitStack() as stages:

        @cache
        def matrix_of(kind):
            scenario = kind()
            stage = stages.enter_context(Stage(tmp_path_factory.mktemp("stage"), scenario.script))
            return Matrix(stage, scenario)

        yield matrix_of


@pytest.fixture
def count(record_property):
    return lambda scenario: record_property(POINTS, scenario.__name__)


def pytest_terminal_summary(terminalreporter):
    reports = [*terminalreporter.getreports("passed"), *terminalreporter.getreports("failed")]
    points = Counter(name for r in reports for key, name in r.user_properties if key == POINTS)
    if points:
        terminalreporter.section(POINTS)
        for name, number in [*sorted(points.items()), ("Total", points.total())]:
            terminalreporter.line(f"{name:<20}{number:>5}")
