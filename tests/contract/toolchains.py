"""The environment of a machine with real toolchains and a way to the package registries."""

import os

from squad_fleet.sandbox.machine import CERTIFICATE_VARIABLES
from tests.support.tools import program

# Read on import, before each test's environment is emptied.
_CERTIFICATES = {name: os.environ[name] for name in CERTIFICATE_VARIABLES if name in os.environ}


def with_toolchains(env):
    """Return `env` with the programs of script/tools on PATH, ahead of the system's."""
    python, _, system = env["PATH"].partition(os.pathsep)
    (tools,) = {program(name).parent for name in ("cargo", "go", "make", "node")}
    return env | _CERTIFICATES | {"PATH": os.pathsep.join([python, str(tools), system])}
