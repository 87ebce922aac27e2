"""How much of a long conversation's input the prompt cache can serve.

The loop and the SDK are real. The scripted model works the cache out from the requests that it
gets, with the API's rules: marks, shortest prefix, look-back and lifetime.
"""

import io
import random
from contextlib import closing
from pathlib import Path

from pydantic import BaseModel

from benchmarks.figure import Figure
from squad_fleet.agent.loop import run_agent
from squad_fleet.agent.meter import Meter, Tokens, Usage, token_cost
from squad_fleet.agent.model import AgentSpec, Model
from squad_fleet.agent.settings import ModelSettings, model_id
from squad_fleet.agent.tools import Tool
from squad_fleet.core.host import Host
from squad_fleet.core.text import dollars
from squad_fleet.testing.clock import SimulatedClock
from squad_fleet.testing.model.service import ScriptedModel
from squad_fleet.testing.model.steps import call, result

SOURCES = sorted((Path(__file__).parents[1] / "squad_fleet").rglob("*.py"))
SECONDS_A_TURN = 20
CASES = {
    "one role": {"Developer": 60},
    "six roles": {
        "Product Owner": 4,
        "Architect": 10,
        "Developer": 24,
        "Tester": 10,
        "Reviewer": 8,
        "Doc Writer": 4,
    },
}


class File(BaseModel):
    path: str


class Done(BaseModel):
    pass


def run(turns_by_role: dict[str, int]) -> Usage:
    """Run the roles, each from an empty context. Each turn reads one of this package's files."""
    clock, settings, random_source = SimulatedClock(), ModelSettings(), random.Random(0)
    meter = Meter(settings, clock)
    read = Tool.of("read", "Reads a file.", File, lambda file: Path(file.path).read_text())
    with ScriptedModel(clock) as scripted:
        host = Host(scripted.env, Path(), clock, io.StringIO(), io.StringIO(), io.StringIO())
        with closing(Model(host, settings)) as model:
            for role, turns in turns_by_role.items():
                reads = [
                    call("read", path=str(file))
                    for file in random_source.sample(SOURCES, turns - 1)
                ]
                scripted.script(role, *reads, result())
                spec = AgentSpec(
                    role,
                    system=f"You are the {role}. " + "Work with care. " * 250,
                    task="Change this and that. " * 300,
                    result=Done,
                    tools=[read],
                    before_call=lambda: clock.sleep(SECONDS_A_TURN),
                )
                run_agent(model, meter, spec)
    return meter.usage


def figure(case: str, usage: Usage) -> Figure:
    """Return the share of the input that was read from the cache."""
    tokens = usage.tokens
    uncached = Tokens(input=tokens.total - tokens.output, output=tokens.output)
    without = token_cost(ModelSettings(), model_id("sonnet"), uncached)
    return Figure(
        f"Input tokens that the prompt cache serves, {usage.calls} scripted turns of {case}",
        100 * tokens.cache_read / uncached.input,
        "%",
        at_least=85,
        beside=f"{dollars(usage.dollars)}, against {dollars(without)} without the cache",
    )


def measure() -> list[Figure]:
    """Measure one long role, and six shorter ones."""
    return [figure(case, run(turns)) for case, turns in CASES.items()]
