"""The team: asking five specialists at once, lookup in a large history, and how well it ranks.

The model is scripted and takes a fixed time to answer. The questions are model-labelled.
"""

import io
import os
import random
import re
import subprocess
import tomllib
from collections.abc import Callable
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from time import perf_counter

from benchmarks.figure import Figure
from squad_fleet.cli.main import run
from squad_fleet.core.files import Folder
from squad_fleet.core.host import Host, SystemClock
from squad_fleet.team.keywords import keywords
from squad_fleet.team.layers import project_layer
from squad_fleet.team.memory.entries import MemoryEntry
from squad_fleet.team.memory.search import search
from squad_fleet.team.roster import TeamPosition
from squad_fleet.team.team import starter_files
from squad_fleet.testing.model.service import ScriptedModel
from squad_fleet.testing.model.steps import read, result
from tests.support.repos import make_repo, write

LABELLED = tomllib.loads((Path(__file__).parent / "data/team_questions.toml").read_text())
SECONDS_A_REPLY = 1.0
ENTRIES = 10_000


def squad(project: Path, env: dict[str, str], *arguments: str) -> str:
    """Run a command in this process, on the real clock, and return its output."""
    env = env | {"PATH": os.environ["PATH"], "HOME": str(project.parent)}
    output, errors = io.StringIO(), io.StringIO()
    if run(arguments, Host(env, project, SystemClock(), io.StringIO(), output, errors)):
        raise RuntimeError(errors.getvalue())
    return output.getvalue()


def seconds(work: Callable[[], object], times: int) -> float:
    """Return the median time of so many runs."""

    def once() -> float:
        start = perf_counter()
        work()
        return perf_counter() - start

    return median(once() for _ in range(times))


def five_against_one(project: Path) -> Figure:
    """Compare the time of asking five specialists with that of asking one."""
    everyone = " ".join(f"@{position.name.lower()}" for position in TeamPosition)
    with ScriptedModel(SystemClock()) as model:
        for position in TeamPosition:
            model.script(position.role, read(".squad/team.md"), result(answer="Yes."))
        squad(project, model.env, "ask", "@lead warm up")
        model.latency = SECONDS_A_REPLY
        one = seconds(lambda: squad(project, model.env, "ask", "@lead ready?"), times=3)
        five = seconds(lambda: squad(project, model.env, "ask", f"{everyone} ready?"), times=3)
    case = f"Five specialists against one, each with two replies of {SECONDS_A_REPLY:g} s"
    return Figure(case, five / one, "times", at_most=1.3, beside=f"{five:.2f} s and {one:.2f} s")


def large_lookup(project: Path) -> Figure:
    """Time a lookup in a very long history."""
    random_source = random.Random(0)
    vocabulary = " ".join(LABELLED["entries"].values()).split()
    lines = []
    for number in range(ENTRIES):
        if number % 10 == 0:
            lines.append(f"\n## {2020 + number // 2000}-{number // 10 % 12 + 1:02}-01\n")
        lines.append(f"- {' '.join(random_source.choices(vocabulary, k=12))}")
    write(project, {".squad/agents/backend/history.md": "\n".join(lines)})
    question = "@backend how long until an access token expires?"
    took = seconds(lambda: squad(project, {}, "ask", "--dry-run", question), times=7)
    case = f"Lookup in {ENTRIES:,} entries: read, parse, index and rank, with nothing cached"
    return Figure(case, 1000 * took, "ms", at_most=200)


def recall_at_3() -> Figure:
    """Measure how often the right entry is among the first three, for us and for grep."""
    entries, questions = LABELLED["entries"], LABELLED["questions"]
    history = [MemoryEntry("", text) for text in entries.values()]

    def ours(question: str) -> list[str]:
        return [entry.text for entry in search([question], history, 3)]

    def grep(question: str) -> list[str]:
        """The first three lines with any of the same keywords."""
        command = ["grep", "-i", "-m", "3", "-E", "|".join(map(re.escape, keywords(question)))]
        text = "\n".join(entries.values())
        return subprocess.run(command, input=text, capture_output=True, text=True).stdout.split(
            "\n"
        )

    def recall(find: Callable[[str], list[str]]) -> float:
        found = sum(entries[answer] in find(question) for question, answer in questions.items())
        return 100 * found / len(questions)

    case = f"Recall at 3, {len(questions)} model-labelled questions on {len(entries)} entries"
    return Figure(
        case, recall(ours), "%", beside=f"grep for the same keywords: {recall(grep):.0f} %"
    )


def measure() -> list[Figure]:
    """Measure all three on the standard team."""
    with TemporaryDirectory() as folder:
        project = Path(folder, "project")
        make_repo(project, starter_files(project_layer(Folder(project))))
        return [five_against_one(project), large_lookup(project), recall_at_3()]
