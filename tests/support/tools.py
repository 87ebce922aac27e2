"""The third-party tools that script/tools installs."""

from pathlib import Path

import pytest

TOOLS = Path(__file__).parents[2] / ".tools"


def program(name):
    """For example `act`, `actionlint`, `node` or `initdb`."""
    return _installed(TOOLS / "bin" / name)


def package(name):
    """The folder of an npm package."""
    return _installed(TOOLS / "node_modules" / name)


def _installed(path):
    if not path.exists():
        pytest.fail(f"{path} is missing; run script/tools", pytrace=False)
    return path
