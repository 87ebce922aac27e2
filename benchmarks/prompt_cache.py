"""How much of a long run's input the prompt cache can serve."""

import random

from benchmarks.figure import Figure
from benchmarks.scripted_issue import price_of, released_files, scripted_issue, tokens_of
from squad_fleet.agent.meter import Tokens
from squad_fleet.core.text import dollars
from squad_fleet.testing.model.steps import read, result, write

SECONDS_A_TURN = 20
CASES = {
    ("one role", "solo"): {"Developer": 60},
    ("six roles", "full"): {
        "Product Owner": 4,
        "Architect": 10,
        "Developer": 24,
        "Tester": 10,
        "Reviewer": 8,
        "Doc Writer": 4,
    },
}
RESULTS = {
    "Product Owner": {"size": "large", "criteria": ["It works"]},
    "Architect": {"approach": "Add it."},
    "Developer": {"commit_type": "feat", "commit_subject": "add it", "summary": "It is added."},
    "Reviewer": {"verdict": "PASS"},
}


def run(pipeline: str, turns_by_role: dict[str, int]) -> Tokens:
    """Run an issue in which each turn reads a source file that no other turn has read."""
    sources = [path for path in released_files() if path.startswith("squad_fleet/")]
    sources = random.Random(0).sample([it for it in sources if it.endswith(".py")], 60)
    config = f'pipeline = "{pipeline}"\nchecks = []\n'
    with scripted_issue("Add it", "Change this and that.", config) as issue:

        def later(turn):
            return lambda _: issue.squad.clock.sleep(SECONDS_A_TURN) or turn

        for role, turns in turns_by_role.items():
            steps = [read(sources.pop()) for _ in range(turns - 1)]
            if role == "Developer":
                steps[-1] = write("squad_fleet/added.py", "ADDED = True\n")
            issue.model.script(role, *map(later, steps), later(result(**RESULTS.get(role, {}))))
        return tokens_of(issue.run())


def figure(case: str, turns: int, tokens: Tokens) -> Figure:
    """Return the share of the input that was read from the cache."""
    uncached = Tokens(input=tokens.total - tokens.output, output=tokens.output)
    return Figure(
        f"Input tokens that the prompt cache serves, {turns} scripted turns of {case}",
        100 * tokens.cache_read / uncached.input,
        "%",
        at_least=92,
        beside=f"{dollars(price_of(tokens))}, against {dollars(price_of(uncached))} without it",
    )


def measure() -> list[Figure]:
    """Measure one long role, and six shorter ones."""
    return [
        figure(case, sum(turns.values()), run(pipeline, turns))
        for (case, pipeline), turns in CASES.items()
    ]
