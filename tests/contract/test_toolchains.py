"""Real toolchains, placed where a hosted runner keeps them, work in the sandbox."""

import os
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
# A machine's own rustup is an extra case. Read on import, before the environment is emptied.
RUSTUP_HOME = Path(os.environ.get("RUSTUP_HOME") or Path.home() / ".rustup")
RUSTUP = Path(shutil.which("rustup") or "rustup")
HAS_RUSTUP = RUSTUP.is_absolute() and RUSTUP_HOME.is_dir()


@pytest.fixture
def open_project(open_workspace, home, squad):
    """A function that opens a project at ~/work/app/app, with credentials beside the toolchains."""
    secrets = [".cargo/credentials.toml", ".npmrc", ".netrc", "work/_temp/git-credentials.config"]
    write(home, dict.fromkeys(secrets, f"# {PLANTED}\n"))

    def open_project(files, programs, prepare="true", **env):
        project = make_repo(home / "work/app/app", files)
        env = with_toolchains(squad.env) | env
        env |= {"RUNNER_TEMP": f"{home}/work/_temp", "PATH": f"{programs}:/usr/bin:/bin"}
        subprocess.run(["sh", "-ec", prepare], cwd=project, env=env, check=True)
        return open_workspace(project, env=env)

    return open_project


def fix_and_test(workspace, file, test, setup="true"):
    """The base fails and the fix passes, offline, with no credential and no build output."""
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
    install = f"uv sync --quiet --system-certs --python {python}/bin/python3"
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


def test_the_sandbox_runs_the_toolchains_of_script_tools(open_project):
    workspace = open_project({"README.md": ""}, with_toolchains(os.environ)["PATH"])
    names = ["cargo", "rustc", "go", "make", "node", *["cc"] * (sys.platform == "linux")]
    with workspace.copy(workspace.checkout.head) as copy:
        found = sh(copy.sandbox(), f"command -v {' '.join(names)}")
    assert found.splitlines() == [str(program(name)) for name in names]


def install_like_rustup(home):
    """Lay out the Rust of script/tools as rustup would, which conda-forge does not have."""
    (home / ".rustup").symlink_to(program("cargo").parents[1])
    (home / ".cargo/bin").mkdir()
    for name in ("cargo", "rustc", *["cc"] * (sys.platform == "linux")):
        proxy = home / ".cargo/bin" / name
        proxy.write_text(f'#!/bin/sh\nexec "$HOME/.rustup/bin/{name}" "$@"\n')
        proxy.chmod(0o755)


def link_the_real_rustup(home):
    (home / ".rustup").symlink_to(RUSTUP_HOME)
    shutil.copytree(RUSTUP.parent, home / ".cargo/bin", symlinks=True)


@pytest.mark.parametrize("install", [install_like_rustup] + [link_the_real_rustup] * HAS_RUSTUP)
def test_rust_from_rustup(open_project, home, install):
    install(home)
    files = {
        ".gitignore": "Cargo.lock\n",
        "Cargo.toml": '[package]\nname = "app"\nedition = "2021"\n',
        "src/lib.rs": "#[test]\nfn answer() { assert_eq!(41, 6 * 7); }\n",
    }
    workspace = open_project(files, home / ".cargo/bin")
    fix_and_test(workspace, "src/lib.rs", "cargo test --offline --lib", "cargo fetch")
