"""The third-party tools that script/tools installs."""

from pathlib import Path

import pytest

TOOLS = Path(__file__).parents[2] / ".tools"


def program(name):
    """Return the path of a program, such as `cargo`. A missing one fails the test."""
    return _installed(TOOLS / "bin" / name)


def server(name):
    """Return the path of MySQL's or Redis's program. A missing one fails the test."""
    return _installed(TOOLS / "servers/bin" / name)


def package(name):
    """Return the folder of an npm package. A missing one fails the test."""
    return _installed(TOOLS / "node_modules" / name)


def _installed(path):
    if not path.exists():
        pytest.fail(f"{path} is missing; run script/tools", pytrace=False)
    return path
