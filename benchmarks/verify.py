"""What a second `squad verify` takes beyond the bare tests, once its set-up is cached."""

import subprocess
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from statistics import median

from benchmarks.clones import scratch_clone, toolchain_environment
from benchmarks.figure import Figure
from tests.support.repos import make_repo

ROUNDS = 5
WORKFLOW = """on: pull_request
jobs:
  test:
    runs-on: ubuntu-latest
    steps: [{{uses: actions/checkout@v7}}, {{run: {}}}, {{run: {}}}]
"""
PYTEST = {
    ".github/workflows/ci.yml": WORKFLOW.format("pip install -r requirements.txt", "pytest"),
    "requirements.txt": "jinja2\npytest\nrequests\n",
    "test_page.py": "import jinja2, requests\n\n\ndef test_page():\n"
    "    assert jinja2.Template('{{ it }}').render(it=requests.codes.ok) == '200'\n",
}
MOCHA = {
    ".github/workflows/ci.yml": WORKFLOW.format("npm install", "npm test"),
    "package.json": '{"scripts": {"test": "mocha"}, '
    '"devDependencies": {"lodash": "4", "mocha": "11"}}',
    "test/sum.js": "it('adds', () => require('assert').equal(require('lodash').sum([1, 2]), 3));\n",
}


def measure() -> list[Figure]:
    """Measure a Python project and a Node one, each with real dependencies and no config."""
    in_venv = "python3 -m venv .venv && .venv/bin/pip install -r requirements.txt"
    return [
        second_run("pytest", PYTEST, in_venv, ".venv/bin/pytest"),
        second_run("Mocha", MOCHA, "npm install", "npm test"),
    ]


def second_run(name: str, files: dict[str, str], setup: str, test: str) -> Figure:
    """Time both in turns, so that a busy moment slows both. The first round installs."""

    def by_hand(command: str) -> None:
        env = toolchain_environment()
        subprocess.run(command, shell=True, cwd=project, env=env, capture_output=True, check=True)

    def verify() -> None:
        reports.append(copy.verify())

    with tempfile.TemporaryDirectory() as scratch:
        project, reports = make_repo(Path(scratch, "own+project"), files), []
        by_hand(setup)
        with scratch_clone(project, "main") as copy:
            rounds = [(seconds(verify), seconds(lambda: by_hand(test))) for _ in range(ROUNDS + 1)]
    for report in reports[1:]:
        assert (report["outcome"], report["tests"]["passed"]) == ("passed", 1), report
        assert {each["cached"] for each in report["commands"] if each["kind"] == "setup"} == {True}
    ours, bare = map(median, zip(*rounds[1:], strict=True))
    beside = f"bare tests: {bare:.1f} s; first run: {rounds[0][0]:.1f} s"
    case = f"A second `squad verify` beyond the bare tests, {name}"
    return Figure(case, ours - bare, "s", at_most=3, beside=beside)


def seconds(work: Callable[[], None]) -> float:
    """Time some work."""
    start = time.perf_counter()
    work()
    return time.perf_counter() - start
