"""Start-up and local discovery beside @bradygaster/squad-cli, and the size of an install."""

import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

from benchmarks.figure import Figure
from squad_fleet.core.files import MEGABYTE
from tests.support.cli import clean_environment
from tests.support.repos import write
from tests.support.squads import MANIFEST, REGISTRY, manifest, registry
from tests.support.tools import package, program

ROOT = Path(__file__).parents[1]
SQUADS = [f"service-{number}" for number in range(10)]
ROUNDS = 15


def measure() -> list[Figure]:
    """Install the package afresh, and measure its start-up and its size."""
    with tempfile.TemporaryDirectory() as scratch:
        installed = install(Path(scratch, "venv"))
        project = local_squads(Path(scratch))
        squad = installed / "bin/squad"
        return [
            compare_with_peer("`squad --help`", squad, "--help", project, ["discover"]),
            compare_with_peer(
                "`squad discover`, 10 local squads", squad, "discover", project, SQUADS
            ),
            Figure("Default install, with bytecode", size(installed) / MEGABYTE, "MB", at_most=200),
        ]


def install(venv: Path) -> Path:
    """Install as a user would: no extras, no development tools, and compiled as pip does."""
    uv = Path(sys.executable).with_name("uv")
    subprocess.run([uv, "venv", "--quiet", "--python", sys.executable, venv], check=True)
    options = ["--quiet", "--compile-bytecode", "--python", venv]
    subprocess.run([uv, "pip", "install", *options, ROOT], check=True)
    return venv


def size(folder: Path) -> int:
    """Return the bytes in a folder."""
    return sum(file.lstat().st_size for file in folder.rglob("*") if not file.is_dir())


def local_squads(folder: Path) -> Path:
    """Create the squads, and return a project that has them in its registry."""
    for name in [*SQUADS, "project"]:
        write(folder / name, {MANIFEST: manifest(name)})
    write(folder / "project", {REGISTRY: registry(*(folder / name for name in SQUADS))})
    return folder / "project"


def compare_with_peer(
    case: str, squad: Path, argument: str, project: Path, expected: list[str]
) -> Figure:
    """Time both in turns, so that a busy moment slows both. The first round warms caches."""
    peer = [program("node"), package("@bradygaster/squad-cli") / "dist/cli-entry.js"]
    rounds = [
        [seconds([*command, argument], project, expected) for command in ([squad], peer)]
        for _ in range(ROUNDS + 1)
    ]
    ours, theirs = map(median, zip(*rounds[1:], strict=True))
    beside = f"{ours * 1000:.0f} ms; @bradygaster/squad-cli: {theirs * 1000:.0f} ms"
    return Figure(case, ours / theirs, "× the peer's time", at_most=0.7, beside=beside)


def seconds(command: list[Path | str], project: Path, expected: list[str]) -> float:
    """Time a command whose output must hold the expected words."""
    env = clean_environment(project.parent) | {"SQUAD_NO_UPDATE_CHECK": "1"}
    start = time.perf_counter()
    done = subprocess.run(command, cwd=project, env=env, capture_output=True, text=True, check=True)
    took = time.perf_counter() - start
    assert all(word in done.stdout for word in expected), done.stdout
    return took
