"""The Developer's packages with real managers and registries, through the command line."""

import json
import os
import re
import subprocess

import pytest

from squad_fleet.testing.model.steps import bash, edit, write
from tests.contract.toolchains import with_toolchains
from tests.support import repos
from tests.support.packages import install, tool_outputs

pytestmark = pytest.mark.contract

NODE_TEST = 'require("node:test")("loads", () => require("%s"));\n'
PYTHON_TEST = "import unittest\nclass T(unittest.TestCase):\n    def test_loads(self): import %s\n"
PYPROJECT = """\
[project]
name = "app"
version = "1.0"
requires-python = ">=3.11"
dependencies = [
    "idna>=3.4",
]
"""
ONLY_SOURCE = "docopt==0.6.2"


def shell(squad, script):
    done = subprocess.run(
        ["bash", "-ec", script], cwd=squad.cwd, env=squad.env, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture
def start(squad, tmp_path):
    """A function that commits files, with the lock file that a script makes from them."""

    def with_files(files, script, setup, test):
        tools = tmp_path / "tools"
        squad.env = with_toolchains(squad.env) | {"UV_TOOL_BIN_DIR": str(tools / "bin")}
        squad.env |= {"UV_TOOL_DIR": str(tools / "lib"), "UV_SYSTEM_CERTS": "1", "CI": "1"}
        squad.env |= {"npm_config_prefix": str(tools)}
        squad.env["PATH"] = f"{tools / 'bin'}{os.pathsep}{squad.env['PATH']}"
        config = f'setup = "{setup}"\ntest = "{test}"\nmounts = ["{tools}"]\n'
        repos.write(squad.cwd, files | {".squad/config.toml": config})
        shell(squad, script)
        repos.make_repo(squad.cwd, {".gitignore": "node_modules\n.venv\n.pnp.*\n.yarn\n"})
        repos.git(squad.cwd, "clean", "-fdxq")

    return with_files


def deliver(squad, roles, *steps):
    """Run a task with these steps of the Developer, and check out its commit."""
    roles.developer(*steps).rest_in_brief()
    done = squad("run", "Use a package", "--json")
    assert done.status == 0, done.stdout + done.stderr + str(tool_outputs(roles.model))
    repos.git(squad.cwd, "checkout", "-q", done.json["commit"])
    assert not re.search("Update|[Dd]eclared", str(done.json["problems"]))


NODE = {
    "npm": ("npm install", "npm ci", "package-lock.json"),
    "pnpm": ("npm i -g pnpm@10; pnpm install", "pnpm install --frozen-lockfile", "pnpm-lock.yaml"),
}


@pytest.mark.parametrize("manager", NODE)
def test_a_members_packages_pass_the_frozen_install(squad, start, roles, model, manager):
    script, frozen, lock = NODE[manager]
    top = {"name": "top", "private": True, "workspaces": ["lib"]}
    member = {"name": "lib", "version": "1.0.0", "dependencies": {"isarray": "2.0.4"}}
    files = {
        "package.json": json.dumps(top, indent=2),
        "pnpm-workspace.yaml": "packages: [lib]\n",
        "lib/package.json": json.dumps(member, indent=2),
        "lib/a.test.js": NODE_TEST % "isarray",
    }
    start(files, script, frozen, "node --test")

    deliver(
        squad,
        roles,
        install("ms@2.1.2", folder="lib"),
        edit("lib/package.json", '"isarray"', '"is-number": "^6.0.0",\n    "isarray"'),
        write("lib/b.test.js", NODE_TEST % "ms" + NODE_TEST % "is-number"),
    )

    assert "lib/package.json" in tool_outputs(model)[0] and lock in tool_outputs(model)[0]
    version = "cd lib; node -p 'require(\"ms/package.json\").version'"
    assert shell(squad, f"{frozen} >&2; node --test >&2; {version}") == "2.1.2\n"
    assert repos.git(squad.cwd, "status", "--short") == ""


PYTHON = {
    "uv": ("true", "uv sync --locked", "uv.lock"),
    "poetry": ("uv tool install poetry", "poetry install --no-root", "poetry.lock"),
}


@pytest.mark.parametrize("manager", PYTHON)
def test_python_packages_pass_the_frozen_install(squad, start, roles, model, manager):
    get, frozen, lock = PYTHON[manager]
    # The lock file holds an old version, which no new package may move.
    script = f"{get}; {manager} lock; sed -i s/idna==/idna\\>=/ pyproject.toml; {manager} lock"
    files = {
        "pyproject.toml": PYPROJECT.replace("idna>=", "idna=="),
        "test_a.py": PYTHON_TEST % "idna",
    }
    start(files, script, frozen, f"{manager} run python -m unittest -v")

    deliver(
        squad,
        roles,
        install(ONLY_SOURCE),
        edit("pyproject.toml", '"idna>=3.4",', '"idna>=3.4",\n    "mdurl>=0.1",'),
        install("six==1.16.0", dev=True),
        bash(f"{manager} run python -c 'import mdurl, six; print(six.__version__)'"),
        write("test_b.py", PYTHON_TEST % "mdurl, six"),
    )

    refused, _, installed, used, _ = tool_outputs(model)
    assert "Nothing was installed" in refused and "wheel" in refused
    assert installed.startswith("Installed. Updated") and lock in installed and "1.16.0" in used
    version = "python -c 'import idna, mdurl, six; print(idna.__version__)'"
    assert shell(squad, f"{frozen} >&2; {manager} run {version}") == "3.4\n"


def test_without_a_manager_a_package_reaches_the_tests_and_must_be_declared(squad, roles, model):
    squad.env = with_toolchains(squad.env)
    config = 'setup = ""\ntest = "python3 -m unittest -v"\n'
    files = {"requirements.txt": "", "test_a.py": PYTHON_TEST % "os", ".squad/config.toml": config}
    repos.make_repo(squad.cwd, files)
    roles.developer(install("mergedeep==1.3.4"), write("test_b.py", PYTHON_TEST % "mergedeep"))

    deliver(squad, roles, write("requirements.txt", "mergedeep==1.3.4\n"))

    first = model.requests_of("Developer")[1].last_output
    assert first == "Installed. Now declare mergedeep in the project's manifest."
    assert model.finished.count("Developer") == 2
