"""The environment of a machine with real toolchains and a way to the package registries."""

import os
import shutil
from pathlib import Path

import pytest

from squad_fleet.sandbox.machine import CERTIFICATE_VARIABLES
from tests.support.tools import program

# Read on import, before each test's environment is emptied.
_CERTIFICATES = {name: os.environ[name] for name in CERTIFICATE_VARIABLES if name in os.environ}
_CARGO = shutil.which("cargo")
_NO_RUST = "cargo is missing. These tests need Rust from rustup: see https://rustup.rs."
_RUSTUP_HOME = os.environ.get("RUSTUP_HOME") or str(Path.home() / ".rustup")


def with_toolchains(env, rust=False):
    """Adds Node and Go from script/tools, and this machine's Rust if asked."""
    python, _, system = env["PATH"].partition(os.pathsep)
    folders = [python, program("node").parent, program("go").parent, system]
    if rust:
        folders.append(Path(_CARGO or pytest.fail(_NO_RUST, pytrace=False)).parent)
    path = os.pathsep.join(dict.fromkeys(map(str, folders)))
    return env | _CERTIFICATES | {"PATH": path} | ({"RUSTUP_HOME": _RUSTUP_HOME} if rust else {})
