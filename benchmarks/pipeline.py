"""What one issue costs beside the model and the tests: the demo's, alone and among many files.

`squad event` runs in a process of its own, start-up included, and the pauses between writes pass
on a simulated clock. The time that the simulated GitHub and model take to answer counts as ours.
"""

import json
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path

from benchmarks.figure import Figure
from squad_fleet.cli.main import main
from squad_fleet.core.host import Host
from squad_fleet.sandbox.process import Sandbox
from squad_fleet.testing.clock import SimulatedClock

FEW_FILES, MANY_FILES = 5_000, 50_000
_TEST_RUN = "python3 -m unittest"


@dataclass
class Cost:
    """What one run of the demo's issue took."""

    seconds: float = 0
    testing: float = 0
    megabytes: float = 0
    writes: int = 0
    pushes: int = 0

    @property
    def overhead(self) -> float:
        """The seconds that did not go to the project's tests."""
        return self.seconds - self.testing

    def __call__(self, arguments: list[str], host: Host) -> int:
        """Run a command in a measured process, in place of the demo's own command line."""
        command = [sys.executable, "-c", f"import {__name__} as it; it.job()", *arguments]
        env = {**host.env, "PYTHONPATH": str(Path(__file__).parents[1])}
        start = time.perf_counter()
        done = subprocess.run(command, cwd=host.cwd, env=env, capture_output=True, text=True)
        self.seconds = time.perf_counter() - start
        assert done.returncode == 0, done.stderr
        host.stdout.write(done.stdout)
        self.testing, self.megabytes = json.loads(done.stderr.splitlines()[-1])
        return done.returncode


def job() -> None:
    """Run the command, and then print the time that the tests took and the peak of memory."""
    testing, untimed = [], Sandbox.run

    def timed(sandbox, argv, *arguments, **options):
        done = untimed(sandbox, argv, *arguments, **options)
        testing.extend(done.seconds for word in argv if word.startswith(_TEST_RUN))
        return done

    Sandbox.run = timed
    try:
        main(SimulatedClock())
    finally:
        assert testing, "no test run was timed"
        # Not ru_maxrss, which starts at the size of the process that started this one.
        peak = int(Path("/proc/self/status").read_text().partition("VmHWM:")[2].split()[0])
        print(json.dumps([sum(testing), peak / 1024]), file=sys.stderr)


def one_issue(other_files: int) -> Cost:
    """Measure the demo's issue in a repository with so many further files."""
    # Not at the top: the measured process imports this module, and has no use for the fakes.
    from squad_fleet.demo.runner import DemoRunner
    from squad_fleet.demo.sample import SampleProject

    sample, cost = SampleProject.named("tab"), Cost()
    filler = {f"lib/{n // 2500}/{n // 50}/m{n}.py": f"N = {n}\n" * 100 for n in range(other_files)}
    with DemoRunner(Host.of_this_process(), cost) as runner:
        repo = runner.add_repo(sample.model_copy(update={"files": sample.files | filler}))
        runner.open_labelled_issue(repo, sample)
        assert [job.outcome for job in runner.run_jobs()] == ["done"]
        cost.pushes = sum(write.method == "PUSH" for write in runner.github.writes)
        cost.writes = len(runner.github.writes) - cost.pushes
    return cost


def demo_figures(cost: Cost) -> list[Figure]:
    """Return the figures for the demo's issue alone."""
    tests = f"{cost.testing:.1f} s of tests"
    return [
        Figure("Our overhead on the demo's issue", cost.overhead, "s", at_most=5, beside=tests),
        Figure("API writes for it", cost.writes, "", at_most=15, beside=f"{cost.pushes} pushes"),
        Figure("Peak memory for it", cost.megabytes, "MB", at_most=250),
    ]


def size_figures(few: Cost, many: Cost) -> list[Figure]:
    """Return the figures that show how the cost grows with the repository."""
    among, beside = f"among {MANY_FILES:,} files", f"among {FEW_FILES:,}"
    return [
        Figure(
            f"Our overhead on one issue {among}",
            many.overhead,
            "s",
            at_most=15,
            beside=f"{few.overhead:.1f} s {beside}",
        ),
        Figure(
            f"That, against the overhead {beside}",
            many.overhead / few.overhead,
            "times",
            at_most=MANY_FILES / FEW_FILES,
        ),
        Figure(
            f"Peak memory {among}",
            many.megabytes,
            "MB",
            at_most=250,
            beside=f"{few.megabytes:.0f} MB {beside}",
        ),
    ]


def measure() -> list[Figure]:
    """Measure the issue alone, as the median of three runs, and among few and many files."""
    _, median, _ = sorted((one_issue(0) for _ in range(3)), key=lambda cost: cost.overhead)
    return demo_figures(median) + size_figures(one_issue(FEW_FILES), one_issue(MANY_FILES))
