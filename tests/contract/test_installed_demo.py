"""`squad demo` as a user gets it: installed, and far from this checkout."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

pytestmark = pytest.mark.contract

ROOT = Path(__file__).parents[2]
UV = Path(sys.executable).with_name("uv")
# Read before the tests' own clean environment replaces it: installing needs the package index.
_INDEX = (
    "UV_",
    "PIP_",
    "SSL_CERT_",
    "XDG_C",
    "HTTP_PROXY",
    "HTTPS_PROXY",
    "NO_PROXY",
    "HOME",
    "PATH",
)
FOR_INSTALLING = {name: it for name, it in os.environ.items() if name.upper().startswith(_INDEX)}


def run(*command, cwd, env=FOR_INSTALLING):
    done = subprocess.run(list(map(str, command)), cwd=cwd, env=env, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


def wheel(folder):
    run(UV, "build", "--wheel", "--python", sys.executable, "--out-dir", folder, cwd=ROOT)
    return next(folder.glob("*.whl"))


def git_url(folder):
    """Of the last commit, so this also shows that no file was left out of it."""
    return f"git+{ROOT.as_uri()}"


@pytest.mark.parametrize("source", [wheel, git_url])
def test_the_demo_works_where_it_is_installed(source, tmp_path, home):
    venv = tmp_path / "an environment"
    run(UV, "venv", "--python", sys.executable, venv, cwd=tmp_path)
    run(UV, "pip", "install", "--python", venv / "bin/python", source(tmp_path), cwd=tmp_path)
    programs = {str(Path(shutil.which(name)).parent) for name in ("git", "bash")}
    bare = {"HOME": str(home), "PATH": os.pathsep.join(programs)}

    printed = run(venv / "bin/squad", "demo", "--dir", "tour", "--json", cwd=tmp_path, env=bare)

    result = json.loads(printed)
    assert (result["outcome"], result["pull_request"]["draft"]) == ("done", True)
    assert "| Result | 4 tests passed. |" in result["pull_request"]["body"]
    assert len(result["fleet"]["pull_requests"]) == 3
    assert Path(result["git_dir"], "HEAD").exists()
