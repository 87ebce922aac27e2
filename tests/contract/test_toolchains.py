"""Real toolchains, placed where a hosted runner keeps them, work in the sandbox."""

import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.contract.toolchains import with_toolchains
from tests.support.repos import make_repo, write
from tests.support.sandbox import changed, sh
from tests.support.tools import program

pytestmark = pytest.mark.contract

PLANTED = "planted-0123456789"


@pytest.fixture
def open_project(open_workspace, home, squad):
    """Opens a project at ~/work/app/app, with credentials lying beside the toolchains."""
    secrets = [".cargo/credentials.toml", ".npmrc", ".netrc", "work/_temp/git-credentials.config"]
    write(home, dict.fromkeys(secrets, f"# {PLANTED}\n"))

    def runner(files, programs, prepare="true", **env):
        project = make_repo(home / "work/app/app", files)
        env = with_toolchains(squad.env) | env
        env |= {"RUNNER_TEMP": f"{home}/work/_temp", "PATH": f"{programs}:/usr/bin:/bin"}
        subprocess.run(["sh", "-ec", prepare], cwd=project, env=env, check=True)
        return open_workspace(project, env=env)

    return runner


def fix_and_test(workspace, file, test, setup="true"):
    """The base fails and the fix passes, offline, with no credential and no litter."""
    head = workspace.checkout.head
    with workspace.copy(head) as copy, copy.installing() as sandbox:
        sh(sandbox, setup)
    with workspace.copy(head) as copy:
        failed = copy.sandbox().run(["sh", "-c", test])
        assert not failed.ok
        assert "41" in failed.output, failed.output
        sh(copy.sandbox(), f"sed -i s/41/42/ {file}; {test}")
        places = "~/.cargo/credentials.toml ~/.npmrc ~/.netrc ~/work/_temp/*"
        assert PLANTED not in copy.sandbox().run(["sh", "-c", f"cat {places}"]).output
        tree = copy.snapshot()
    assert changed(workspace.store, head, tree) == {file: "modified"}


@pytest.mark.parametrize("installed_by", ["workflow", "set-up"])
def test_uv_and_its_python_in_the_runners_temporary_folder(open_project, home, installed_by):
    tools, pythons = home / "work/_temp/uv", home / "work/_temp/uv-python-dir"
    tools.mkdir()
    shutil.copy(Path(sys.executable).parent / "uv", tools)
    python = pythons / "cpython"
    unneeded = shutil.ignore_patterns("site-packages", "test", "__pycache__", "*.a")
    shutil.copytree(sys.base_prefix, python, symlinks=True, ignore=unneeded)
    files = {
        ".gitignore": "uv.lock\n",
        "pyproject.toml": (
            '[project]\nname = "app"\nversion = "1"\ndependencies = ["six"]\n'
            '[build-system]\nrequires = ["setuptools"]\nbuild-backend = "setuptools.build_meta"\n'
        ),
        "src/app.py": "import six\nanswer = 41\n",
    }
    install = f"uv sync --quiet --native-tls --python {python}/bin/python3"
    prepare, setup = (install, "true") if installed_by == "workflow" else ("true", install)
    env = {"UV_PYTHON_INSTALL_DIR": str(pythons), "LD_LIBRARY_PATH": f"{python}/lib"}
    workspace = open_project(files, tools, prepare, **env)
    test = "uv run python -c 'import app; assert app.answer == 42, app.answer'"
    fix_and_test(workspace, "src/app.py", test, setup)


def test_node_from_nvm(open_project, home):
    installed = home / ".nvm/versions/node/current"
    installed.parent.mkdir(parents=True)
    installed.symlink_to(program("node").parents[1])
    files = {
        ".gitignore": "package-lock.json\n",
        "package.json": '{"scripts": {"test": "node --test"}, "dependencies": {"is-number": "7"}}',
        "index.js": "require('is-number'); module.exports = 41\n",
        "test/index.js": "require('node:assert').equal(require('..'), 42)\n",
    }
    fix_and_test(open_project(files, installed / "bin"), "index.js", "npm test", "npm install")


def test_rust_from_rustup(open_project, home, squad):
    real = with_toolchains(squad.env, rust=True)
    (home / ".rustup").symlink_to(real["RUSTUP_HOME"])
    proxies = Path(shutil.which("cargo", path=real["PATH"])).parent
    shutil.copytree(proxies, home / ".cargo/bin", symlinks=True)
    files = {
        ".gitignore": "Cargo.lock\n",
        "Cargo.toml": '[package]\nname = "app"\nedition = "2021"\n',
        "src/lib.rs": "#[test]\nfn answer() { assert_eq!(41, 6 * 7); }\n",
    }
    workspace = open_project(files, home / ".cargo/bin")
    fix_and_test(workspace, "src/lib.rs", "cargo test --offline --lib", "cargo fetch")
